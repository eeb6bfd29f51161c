"""Takes one parser from a library, so that the rest of the server need not be instrumented."""

def _one_object_impl(ctx):
    library = ctx.attr.library
    compiled = library[OutputGroupInfo].compilation_outputs.to_list()
    objects = [file for file in compiled if file.basename == ctx.label.name + ".pic.o"]
    if not objects:
        fail("{} has no {}.cc".format(library.label, ctx.label.name))
    return [
        DefaultInfo(files = depset(objects)),
        CcInfo(compilation_context = library[CcInfo].compilation_context),
    ]

one_object = rule(
    doc = "In `srcs`, the object file of `name`.cc. In `deps`, the library's headers.",
    implementation = _one_object_impl,
    attrs = {"library": attr.label(mandatory = True, providers = [CcInfo])},
)
