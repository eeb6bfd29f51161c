// Force-included in sanitizer builds. The prebuilt libraries have no sanitizer,
// and Abseil and protobuf change layouts and annotations when these are set.
#ifndef RIFFLE_BAZEL_SANITIZER_ABI_H_
#define RIFFLE_BAZEL_SANITIZER_ABI_H_

#include "absl/base/config.h"
#undef ABSL_HAVE_ADDRESS_SANITIZER

#endif  // RIFFLE_BAZEL_SANITIZER_ABI_H_
