"""GoogleTest from source, for ARM."""

cc_library(
    name = "googletest",
    testonly = True,
    srcs = [
        "googlemock/src/gmock-all.cc",
        "googletest/src/gtest-all.cc",
    ],
    copts = ["-O0", "-w"],
    includes = [
        "googlemock",
        "googlemock/include",
        "googletest",
        "googletest/include",
    ],
    linkstatic = True,
    textual_hdrs = glob(["*/include/**/*.h", "*/src/*"]),
    visibility = ["//visibility:public"],
)
