"""Rules that repeat a kernel or a test for each AES backend."""

load(":cc.bzl", "riffle_cc_library")

X86_ONLY = ["@platforms//cpu:x86_64"]

# The CPUs that each backend is built for, and the instructions that it may use.
# IsSupported() in core/aes/backend.cc must check for every one.
_BACKENDS = {
    "aesni": struct(cpus = X86_ONLY, flags = ["-maes", "-msse4.1", "-mpopcnt"]),
    "armv8": struct(cpus = ["@platforms//cpu:aarch64"], flags = ["-march=armv8-a+aes"]),
    "portable": struct(cpus = [], flags = []),
    "vaes": struct(cpus = X86_ONLY, flags = ["-maes", "-mvaes", "-mavx2", "-mbmi", "-mbmi2", "-mpopcnt"]),
}

def if_x86(values, otherwise = []):
    return select({X86_ONLY[0]: values, "//conditions:default": otherwise})

def _for_special_backends(pattern):
    return if_x86([pattern.format("aesni"), pattern.format("vaes")], [pattern.format("armv8")])

def riffle_kernel_library(name, srcs, deps = [], **kwargs):
    """Compiles `srcs` once for each backend; see core/aes/vector.h.

    Also defines a test that no code outside the backend's namespace was built
    with the backend's instructions. The linker could pick such a copy of an
    inline function for callers on any CPU.

    Args:
      name: the library that holds every backend's copy.
      srcs: the kernel's sources and private headers.
      deps: what they include.
      **kwargs: passed to that library.
    """
    for backend, needs in _BACKENDS.items():
        native.cc_library(
            name = "{}_{}".format(name, backend),
            srcs = srcs,
            # Code alignment steadies the speed of the short inner loops.
            copts = needs.flags + ["-falign-loops=32"],
            linkstatic = True,
            local_defines = ["RIFFLE_BACKEND=" + backend, "RIFFLE_BACKEND_" + backend.upper()],
            target_compatible_with = needs.cpus,
            visibility = ["//visibility:private"],
            deps = deps + ["//core/aes:vector"],
        )
    special = _for_special_backends(":" + name + "_{}")
    native.cc_library(name = name, deps = [name + "_portable"] + special, **kwargs)
    _isolation_test(name + "_isolation_test", special, _for_special_backends("$(rootpath :" + name + "_{})"))

def riffle_isolation_test(name, library):
    """The test that riffle_kernel_library defines, for a library named *_BACKEND."""
    _isolation_test(name, [library], ["$(rootpath {})".format(library)])

def _isolation_test(name, libraries, paths):
    native.sh_test(
        name = name,
        size = "small",
        srcs = ["//bazel:kernel_isolation_test.sh"],
        args = ["$(rootpath @deps//:bin/nm)"] + paths,
        data = ["@deps//:bin/nm"] + libraries,
        # Sanitizer builds inline less, and are not shipped.
        tags = ["no-sanitizer"],
    )

def riffle_cc_test(name, srcs, deps = [], uses_aes = True, size = "small", precompiled = "test", **kwargs):
    """A GoogleTest program, run once with each backend forced.

    Args:
      name: the test, or the suite of `name`_vaes and so on.
      srcs: its sources.
      deps: what they include, beyond GoogleTest and //core/testing.
      uses_aes: False for a test that never reaches AES, which then runs once.
      size: Bazel's test size.
      precompiled: as for riffle_cc_library.
      **kwargs: passed to each cc_test.
    """
    riffle_cc_library(
        name = name + "_cases",
        testonly = True,
        srcs = srcs,
        alwayslink = True,
        precompiled = precompiled,
        deps = deps + ["//core/testing"],
    )
    if not uses_aes:
        native.cc_test(name = name, size = size, deps = [name + "_cases"], **kwargs)
        return
    for backend, needs in _BACKENDS.items():
        native.cc_test(
            name = "{}_{}".format(name, backend),
            size = size,
            env = {"RIFFLE_AES_BACKEND": backend},
            target_compatible_with = needs.cpus,
            deps = [name + "_cases"],
            **kwargs
        )
    native.test_suite(name = name, tests = ["{}_{}".format(name, backend) for backend in _BACKENDS])
