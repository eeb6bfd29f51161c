// Rice codes for numbers near zero. For a bell curve they come within a tenth of
// a bit of a Huffman code, and need no table.
//
// A number is folded (0, -1, 1, -2, ... become 0, 1, 2, 3, ...), then written as
// `folded >> k` zeros, a one, and its low k bits. Bytes fill from their low bit.

#ifndef RIFFLE_CORE_FASTPRP_COUNTERS_RICE_CODE_H_
#define RIFFLE_CORE_FASTPRP_COUNTERS_RICE_CODE_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "core/base/byte_stream.h"
#include "core/keys/secret.h"

namespace riffle {

inline constexpr size_t kRiceBufferBytes = 16 << 10;

// RiceParameter returns the best k for a bell curve.
inline int RiceParameter(uint64_t variance) { return std::bit_width(variance) / 2; }

class RiceWriter {
 public:
  explicit RiceWriter(ByteSink sink) : sink_(sink) {}
  ~RiceWriter() { Wipe(buffer_.data(), buffer_.size()); }

  void Write(int64_t number, int k) {
    const uint64_t folded = static_cast<uint64_t>(number) << 1 ^ number >> 63;
    uint64_t zeros = folded >> k;
    for (; zeros > 16; zeros -= 16) Put(0, 16);
    const uint64_t low = folded & ((uint64_t{1} << k) - 1);
    Put((low << 1 | 1) << zeros, zeros + 1 + k);
  }

  // Finish pads the last byte with zeros, and returns the sink's first error.
  absl::Status Finish() {
    Put(0, -pending_count_ % 8);
    Flush();
    return status_;
  }

  bool ok() const { return status_.ok(); }

 private:
  void Put(uint64_t bits, uint64_t count) {
    pending_ |= bits << pending_count_;
    for (pending_count_ += count; pending_count_ >= 8; pending_count_ -= 8, pending_ >>= 8) {
      if (size_ == buffer_.size()) Flush();
      buffer_[size_++] = static_cast<uint8_t>(pending_);
    }
  }
  void Flush() {
    if (status_.ok()) status_ = sink_({buffer_.data(), size_});
    size_ = 0;
  }

  ByteSink sink_;
  absl::Status status_;
  uint64_t pending_ = 0;
  uint64_t pending_count_ = 0;
  std::array<uint8_t, kRiceBufferBytes> buffer_;
  size_t size_ = 0;
};

class RiceReader {
 public:
  explicit RiceReader(ByteSource source) : source_(source) {}
  ~RiceReader() { Wipe(buffer_.data(), buffer_.size()); }

  // Read returns zero once ok() is false.
  int64_t Read(int k) {
    if (pending_count_ <= kMaxZeros + k) Refill();
    const int zeros = std::countr_zero(pending_);
    const int length = zeros + 1 + k;
    if (zeros > kMaxZeros || length > pending_count_) return Fail();
    const uint64_t low = pending_ >> (zeros + 1) & ((uint64_t{1} << k) - 1);
    const uint64_t folded = static_cast<uint64_t>(zeros) << k | low;
    pending_ >>= length;
    pending_count_ -= length;
    return static_cast<int64_t>(folded >> 1 ^ (0 - (folded & 1)));
  }

  // Finish checks that only padding is left, and returns the first error.
  absl::Status Finish() {
    Refill();
    if (pending_ != 0 || pending_count_ >= 8) Fail();
    return status_;
  }

  int64_t Fail() {
    status_.Update(absl::DataLossError("the counters are damaged"));
    return 0;
  }
  bool ok() const { return status_.ok(); }

 private:
  // Over 12 standard deviations. With k at most 24, a code fits in 57 bits.
  static constexpr int kMaxZeros = 32;

  void Refill() {
    for (; pending_count_ <= 56; pending_count_ += 8) {
      if (next_ == size_ && !ReadPiece()) return;
      pending_ |= uint64_t{buffer_[next_++]} << pending_count_;
    }
  }
  bool ReadPiece() {
    if (is_at_end_) return false;
    const absl::StatusOr<size_t> size = source_(buffer_);
    status_.Update(size.status());
    next_ = 0;
    size_ = size.value_or(0);
    is_at_end_ = size_ == 0;
    return !is_at_end_;
  }

  ByteSource source_;
  absl::Status status_;
  uint64_t pending_ = 0;
  int pending_count_ = 0;
  std::array<uint8_t, kRiceBufferBytes> buffer_;
  size_t next_ = 0;
  size_t size_ = 0;
  bool is_at_end_ = false;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_FASTPRP_COUNTERS_RICE_CODE_H_
