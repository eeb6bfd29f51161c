"""Precompiled library headers, which halve the time of a cold build."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

def _precompiled_header_impl(ctx):
    lines = ['#include "bazel/sanitizer_abi.h"'] + ["#include <%s>" % h for h in ctx.attr.includes]
    ctx.actions.write(ctx.outputs.header, "\n".join(lines) + "\n")
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    action = {"action_name": "c++-compile", "feature_configuration": features}
    headers = cc_common.merge_compilation_contexts(
        compilation_contexts = [dep[CcInfo].compilation_context for dep in ctx.attr.deps],
    )
    variables = cc_common.create_compile_variables(
        cc_toolchain = toolchain,
        feature_configuration = features,
        quote_include_directories = depset([ctx.label.workspace_root or "."]),
        system_include_directories = headers.system_includes,
        use_pic = True,
        user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts,
    )
    ctx.actions.run(
        executable = cc_common.get_tool_for_action(**action),
        arguments = cc_common.get_memory_inefficient_command_line(variables = variables, **action) +
                    ["-x", "c++-header", ctx.outputs.header.path, "-o", ctx.outputs.compiled.path],
        inputs = depset([ctx.outputs.header], transitive = [toolchain.all_files, headers.headers]),
        outputs = [ctx.outputs.compiled],
        mnemonic = "Precompile",
    )
    return [DefaultInfo(files = depset([ctx.outputs.header, ctx.outputs.compiled]))]

precompiled_header = rule(
    implementation = _precompiled_header_impl,
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "includes": attr.string_list(doc = "Headers of the toolchain or of `deps`, not of Riffle."),
    },
    fragments = ["cpp"],
    outputs = {"compiled": "precompiled_%{name}.h.gch", "header": "precompiled_%{name}.h"},
    toolchains = use_cpp_toolchain(),
)
