"""C++ code generation for the .proto files in //proto."""

load(":cc.bzl", "SOURCE_ROOT", "riffle_cc_library")

def riffle_proto_library(name, src, imports = [], grpc = False, deps = [], **kwargs):
    """Compiles one .proto file into a C++ library.

    Args:
      name: the library's name.
      src: the .proto file, relative to //proto, which is the import root.
      imports: the .proto files that it imports.
      grpc: whether to generate gRPC stubs too.
      deps: the libraries of `imports`.
      **kwargs: passed to cc_library.
    """
    stems = [src.removesuffix(".proto") + kind for kind in [".pb"] + ([".grpc.pb"] if grpc else [])]
    srcs = [stem + ".cc" for stem in stems]
    hdrs = [stem + ".h" for stem in stems]
    command = "$(execpath @deps//:bin/protoc) -I{}proto --cpp_out=$(RULEDIR) $(execpath {})".format(SOURCE_ROOT, src)
    if grpc:
        command += " --grpc_out=$(RULEDIR) --plugin=protoc-gen-grpc=$(execpath @deps//:bin/grpc_cpp_plugin)"
    native.genrule(
        name = name + "_sources",
        srcs = [src] + imports,
        outs = srcs + hdrs,
        cmd = command,
        tools = ["@deps//:bin/grpc_cpp_plugin", "@deps//:bin/protoc"],
    )
    riffle_cc_library(
        name = name,
        srcs = srcs,
        hdrs = hdrs,
        includes = ["."],
        precompiled = "rpc",
        deps = deps + ["@deps//:grpc++" if grpc else "@deps//:protobuf"],
        **kwargs
    )
