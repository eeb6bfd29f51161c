"""The cross compiler for ARM. @deps only names libraries, so its targets serve both CPUs."""

load("@riffle//bazel:gcc.bzl", "gcc_toolchain")

exports_files(["bin/objdump"])

# They are the same for any CPU, and come from the build tools.
cc_library(
    name = "cli11_headers",
    hdrs = glob(["include/CLI/**"]),
    includes = ["include"],
    visibility = ["//visibility:public"],
)

gcc_toolchain(
    name = "cc_toolchain",
    cpu = "aarch64",
    libraries = "%{libraries}",
    tools = "%{tools}",
)
