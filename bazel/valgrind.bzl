"""Tests that look for branches and addresses that depend on secrets."""

load(":cc.bzl", "riffle_cc_binary")

# Valgrind cannot run VAES instructions, and hides them from the CPU probe.
_BACKENDS = ["aesni", "portable"]

def riffle_valgrind_test(name, srcs, deps = [], data = [], uses_aes = True, size = "medium"):
    """A GoogleTest program, run under Valgrind with each backend that Valgrind can run.

    It links the same object code as the server. See core/testing/valgrind/secrets.h.

    Args:
      name: the test, or the suite of `name`_aesni and `name`_portable.
      srcs: its sources.
      deps: what they include, beyond //core/testing and //core/testing/valgrind.
      data: files that it reads.
      uses_aes: False for a test that never reaches AES, which then runs once.
      size: Bazel's test size.
    """
    program = name + "_program"
    riffle_cc_binary(
        name = program,
        testonly = True,
        srcs = srcs,
        precompiled = "test",
        deps = deps + ["//core/testing", "//core/testing/valgrind"],
    )
    runs = {"{}_{}".format(name, backend): backend for backend in _BACKENDS} if uses_aes else {name: ""}
    for run, backend in runs.items():
        native.sh_test(
            name = run,
            size = size,
            srcs = ["//core/testing/valgrind:run.sh"],
            args = ["$(rootpath @deps//:bin/valgrind)", "$(rootpath :{})".format(program)],
            data = data + ["@deps//:bin/valgrind", program],
            env = {"RIFFLE_AES_BACKEND": backend},
            tags = ["no-sanitizer"],
        )
    if uses_aes:
        native.test_suite(name = name, tests = runs.keys())
