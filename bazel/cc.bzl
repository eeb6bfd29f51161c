"""Riffle's wrappers of the C++ rules. See backends.bzl for tests and kernels."""

# Empty in Riffle's own workspace, and "external/riffle/" in one that depends on it.
SOURCE_ROOT = (Label("//bazel").workspace_root + "/").lstrip("/")

def riffle_cc_library(name, precompiled = "common", copts = [], **kwargs):
    """A cc_library that starts from a precompiled header.

    Args:
      name: the library's name.
      precompiled: a precompiled_header in //bazel: "common", "rpc" or "test".
      copts: passed to cc_library.
      **kwargs: passed to cc_library.
    """
    native.cc_library(
        name = name,
        additional_compiler_inputs = ["//bazel:" + precompiled],
        copts = copts + ["-include", "$(BINDIR)/{}bazel/precompiled_{}.h".format(SOURCE_ROOT, precompiled)],
        linkstatic = True,
        **kwargs
    )

def riffle_cc_binary(name, srcs, deps = [], precompiled = "common", testonly = False, **kwargs):
    """A cc_binary that starts from a precompiled header.

    Args:
      name: the program's name.
      srcs: its sources.
      deps: what they include.
      precompiled: as for riffle_cc_library.
      testonly: whether it may use code that is for tests.
      **kwargs: passed to cc_binary.
    """
    riffle_cc_library(
        name = name + "_main",
        srcs = srcs,
        alwayslink = True,
        precompiled = precompiled,
        testonly = testonly,
        deps = deps,
    )
    native.cc_binary(name = name, testonly = testonly, deps = [name + "_main"], **kwargs)
