"""The compiler and the libraries of the locked toolchain."""

load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")

package(default_visibility = ["//visibility:public"])

PREFIX = "%{prefix}"

exports_files([
    "bin/grpc_cpp_plugin",
    "bin/grpcurl",
    "bin/nm",
    "bin/objdump",
    "bin/protoc",
    "bin/valgrind",
])

cc_library(
    name = "absl",
    linkopts = %{absl},
)

cc_library(
    name = "protobuf",
    linkopts = ["-lprotobuf", "-lutf8_validity"],
    deps = [":absl"],
)

cc_library(
    name = "grpc++",
    linkopts = ["-lgrpc++", "-lgrpc", "-lgpr"],
    deps = [":protobuf"],
)

cc_library(
    name = "grpc++_reflection",
    linkopts = ["-lgrpc++_reflection"],
    deps = [":grpc++"],
)

cc_library(
    name = "prometheus",
    linkopts = ["-lprometheus-cpp-pull", "-lprometheus-cpp-core"],
)

cc_library(
    name = "crypto",
    linkopts = ["-lcrypto"],
)

cc_library(
    name = "yaml",
    linkopts = ["-lyaml-cpp"],
)

cc_library(
    name = "simdjson",
    linkopts = ["-lsimdjson"],
)

cc_library(
    name = "curl",
    linkopts = ["-lcurl"],
)

cc_library(
    name = "gtest",
    testonly = True,
    linkopts = ["-lgmock", "-lgtest"],
)

cc_library(
    name = "benchmark",
    linkopts = ["-lbenchmark"],
)

filegroup(name = "empty")

cc_toolchain_config(
    name = "config",
    abi_libc_version = "glibc_2.28",
    abi_version = "gcc",
    compile_flags = [
        "-isystem",
        PREFIX + "/include",
        # In every mode, as the prebuilt Abseil has no Mutex::Dtor(). So assert
        # and DCHECK are off: use CHECK.
        "-DNDEBUG",
        "-Wall",
        "-Wextra",
        "-Werror",
        # A false alarm on every scratch array that a loop fills.
        "-Wno-maybe-uninitialized",
        "-Wno-missing-field-initializers",
        "-fno-omit-frame-pointer",
        "-fstack-protector-strong",
    ],
    compiler = "gcc",
    cpu = "k8",
    cxx_builtin_include_directories = [PREFIX],
    cxx_flags = ["-std=c++20"],
    dbg_compile_flags = ["-g"],
    host_system_name = "local",
    link_flags = [
        "-L" + PREFIX + "/lib",
        "-Wl,-rpath," + PREFIX + "/lib",
        "-Wl,--as-needed",
        "-Wl,-z,relro,-z,now",
        "-pthread",
    ],
    link_libs = ["-lstdc++", "-lm"],
    opt_compile_flags = ["-O2", "-ffunction-sections", "-fdata-sections"],
    opt_link_flags = ["-Wl,--gc-sections"],
    target_libc = "glibc_2.28",
    target_system_name = "x86_64-linux-gnu",
    tool_paths = {
        tool: PREFIX + "/bin/x86_64-conda-linux-gnu-" + tool
        for tool in ["ar", "cpp", "gcc", "gcov", "ld", "nm", "objcopy", "objdump", "strip"]
    } | {"dwp": "/bin/false", "llvm-cov": "/bin/false"},
    toolchain_identifier = "conda_gcc",
)

cc_toolchain(
    name = "cc",
    all_files = "@riffle//bazel:sanitizer_abi.h",
    compiler_files = "@riffle//bazel:sanitizer_abi.h",
    dwp_files = ":empty",
    linker_files = ":empty",
    objcopy_files = ":empty",
    strip_files = ":empty",
    toolchain_config = ":config",
)

toolchain(
    name = "cc_toolchain",
    target_compatible_with = ["@platforms//cpu:x86_64", "@platforms//os:linux"],
    toolchain = ":cc",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)
