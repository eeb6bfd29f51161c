#ifndef RIFFLE_CORE_BASE_BYTE_STREAM_H_
#define RIFFLE_CORE_BASE_BYTE_STREAM_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace riffle {

// Takes the next piece of a stream. An error stops the writer.
using ByteSink = absl::FunctionRef<absl::Status(std::span<const uint8_t> piece)>;

// Puts the next piece of a stream in `buffer`, and returns its size: zero at the end.
using ByteSource = absl::FunctionRef<absl::StatusOr<size_t>(std::span<uint8_t> buffer)>;

}  // namespace riffle

#endif  // RIFFLE_CORE_BASE_BYTE_STREAM_H_
