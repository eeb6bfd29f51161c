#include "core/randen/seeded_stream.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/keys/secret.h"

namespace riffle {
namespace {

constexpr size_t kOutputBytes = RandenState::kOutputBytes;

// The paper advises even-numbered blocks, which diffuse a round sooner.
constexpr size_t kSeedBlocks[] = {2, 4};
constexpr size_t kSubstreamBlock = 6;

// A few milliseconds of work on the slowest backend.
constexpr uint64_t kBytesPerCancelCheck = 1024 * kOutputBytes;

}  // namespace

absl::StatusOr<SeededStream> SeededStream::Create(std::span<const uint8_t> seed,
                                                  uint64_t substream) {
  if (seed.empty() || seed.size() > kMaxSeedBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("a seed has 1 to ", kMaxSeedBytes, " bytes, and this one has ", seed.size()));
  }
  RIFFLE_ASSIGN_OR_RETURN(SeededStream stream, FromState({}));
  uint8_t* state = stream.state_.bytes;
  for (size_t i = 0; i < seed.size(); ++i) {
    state[kSeedBlocks[i / kAesBlockBytes] * kAesBlockBytes + i % kAesBlockBytes] = seed[i];
  }
  std::memcpy(&state[kSubstreamBlock * kAesBlockBytes], &substream, sizeof(substream));
  return stream;
}

absl::StatusOr<SeededStream> SeededStream::FromState(const RandenState& state) {
  RIFFLE_ASSIGN_OR_RETURN(const Randen randen, Randen::Create());
  return SeededStream(randen, state);
}

SeededStream::~SeededStream() { Wipe(&state_, sizeof(state_)); }

absl::Status SeededStream::SkipTo(uint64_t target, CancelCheck cancel) {
  if (target < position()) {
    return absl::InvalidArgumentError(
        absl::StrCat("a stream cannot go back from position ", position(), " to ", target));
  }
  while (position() < target) {
    RIFFLE_RETURN_IF_ERROR(cancel());
    Consume(std::min(target - position(), kBytesPerCancelCheck), nullptr);
  }
  return absl::OkStatus();
}

void SeededStream::Fill(std::span<uint8_t> out) { Consume(out.size(), out.data()); }

void SeededStream::Refill() {
  randen_.Generate(kPublicRandenKeys, state_, 1, nullptr);
  generated_ += kOutputBytes;
  unread_ = kOutputBytes;
}

void SeededStream::Consume(size_t count, uint8_t* out) {
  while (count > 0) {
    size_t done;
    if (unread_ == 0 && count >= kOutputBytes) {
      randen_.Generate(kPublicRandenKeys, state_, count / kOutputBytes, out);
      done = count - count % kOutputBytes;
      generated_ += done;
    } else {
      if (unread_ == 0) Refill();
      done = std::min(count, unread_);
      const uint8_t* bytes = Read(done);
      if (out != nullptr) std::memcpy(out, bytes, done);
    }
    count -= done;
    if (out != nullptr) out += done;
  }
}

}  // namespace riffle
