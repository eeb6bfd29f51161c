#ifndef RIFFLE_CORE_RANDEN_SEEDED_STREAM_H_
#define RIFFLE_CORE_RANDEN_SEEDED_STREAM_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "absl/status/statusor.h"
#include "core/base/cancellation.h"
#include "core/randen/randen.h"
#include "core/randen/random_stream.h"

namespace riffle {

// Randen under its public keys: the same bytes from the same seed and substream,
// on every CPU and in every release. A copy continues as the original would.
//
// WARNING: the seed gives the whole stream. Use UnseededStream for secrecy.
class SeededStream final : public RandomStream {
 public:
  static constexpr size_t kMaxSeedBytes = 32;

  // Create returns InvalidArgument unless `seed` has 1 to 32 bytes. A short seed
  // is padded with zeros, so trailing zero bytes do not tell seeds apart.
  static absl::StatusOr<SeededStream> Create(std::span<const uint8_t> seed, uint64_t substream = 0);

  // FromState returns the stream whose first bytes come from the next Generate
  // of `state`. It can continue another implementation's generator.
  static absl::StatusOr<SeededStream> FromState(const RandenState& state);

  SeededStream(const SeededStream&) = default;
  SeededStream& operator=(const SeededStream&) = default;
  ~SeededStream() override;

  // SkipTo moves forward to `target`, a position() of the same stream. Randen
  // cannot seek, so this takes about as long as generating the bytes between.
  // The error is InvalidArgument for a target behind, or else `cancel`'s, after
  // which the stream is part of the way there.
  absl::Status SkipTo(uint64_t target, CancelCheck cancel = NeverCancel);

  void Fill(std::span<uint8_t> out) override;
  uint64_t position() const override { return generated_ - unread_; }
  void ForgetOutput() override {}

  result_type operator()() override {
    if (unread_ < sizeof(result_type)) [[unlikely]] {
      if (unread_ > 0) return FillWord();
      Refill();
    }
    result_type word;
    std::memcpy(&word, Read(sizeof(word)), sizeof(word));
    return word;
  }

 private:
  SeededStream(Randen randen, const RandenState& state) : randen_(randen), state_(state) {}

  // Consumes `count` of the unread bytes, and returns where they start.
  const uint8_t* Read(size_t count) {
    const uint8_t* start = state_.bytes + (RandenState::kBytes - unread_);
    unread_ -= count;
    return start;
  }
  void Refill();
  // Consumes `count` bytes, and copies them to `out` unless it is null.
  void Consume(size_t count, uint8_t* out);

  Randen randen_;
  RandenState state_;
  size_t unread_ = 0;  // At the end of `state_`.
  uint64_t generated_ = 0;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_RANDEN_SEEDED_STREAM_H_
