"""Gives a test the object code of libraries, and of all that they depend on."""

# Bazel 7 has this built in, and there is no repository to load it from.
_CcInfo = CcInfo  # buildifier: disable=native-cc-info

def _archives_impl(ctx):
    files = depset([
        library.pic_static_library or library.static_library
        for dep in ctx.attr.deps
        for linker_input in dep[_CcInfo].linking_context.linker_inputs.to_list()
        for library in linker_input.libraries
    ])
    return [DefaultInfo(files = files, runfiles = ctx.runfiles(transitive_files = files))]

archives = rule(
    implementation = _archives_impl,
    attrs = {"deps": attr.label_list(providers = [_CcInfo])},
)
