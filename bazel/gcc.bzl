"""A C++ toolchain from conda-forge's GCC."""

load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")

def gcc_toolchain(name, cpu, tools, libraries):
    """Defines a toolchain that runs on x86-64.

    Args:
      name: the toolchain to register.
      cpu: what it builds for: "x86_64" or "aarch64".
      tools: the conda prefix that holds the compiler.
      libraries: the prefix that holds the libraries for `cpu`.
    """
    cc_toolchain_config(
        name = "config",
        abi_libc_version = "glibc_2.28",
        abi_version = "gcc",
        compile_flags = [
            "-isystem",
            libraries + "/include",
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
        cpu = cpu,
        cxx_builtin_include_directories = [tools, libraries],
        cxx_flags = ["-std=c++20"],
        dbg_compile_flags = ["-g"],
        host_system_name = "local",
        link_flags = [
            "-L" + libraries + "/lib",
            "-Wl,-rpath," + libraries + "/lib",
            "-Wl,--as-needed",
            "-Wl,-z,relro,-z,now",
            "-pthread",
        ],
        link_libs = ["-lstdc++", "-lm"],
        opt_compile_flags = ["-O2", "-ffunction-sections", "-fdata-sections"],
        opt_link_flags = ["-Wl,--gc-sections"],
        target_libc = "glibc_2.28",
        target_system_name = cpu + "-linux-gnu",
        tool_paths = {
            tool: "{}/bin/{}-conda-linux-gnu-{}".format(tools, cpu, tool)
            for tool in ["ar", "cpp", "gcc", "gcov", "ld", "nm", "objcopy", "objdump", "strip"]
        } | {"dwp": "/bin/false", "llvm-cov": "/bin/false"},
        toolchain_identifier = "conda_gcc",
    )
    native.filegroup(name = "empty")
    native.cc_toolchain(
        # buildifier: disable=native-cc-toolchain
        name = "cc",
        all_files = "@riffle//bazel:sanitizer_abi.h",
        compiler_files = "@riffle//bazel:sanitizer_abi.h",
        dwp_files = ":empty",
        linker_files = ":empty",
        objcopy_files = ":empty",
        strip_files = ":empty",
        toolchain_config = ":config",
    )
    native.toolchain(
        name = name,
        target_compatible_with = ["@platforms//cpu:" + cpu, "@platforms//os:linux"],
        toolchain = ":cc",
        toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
    )
