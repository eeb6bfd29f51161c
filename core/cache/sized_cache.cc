#include "core/cache/sized_cache.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/status_macros.h"

namespace riffle {
namespace {

// The store's entry, and two permutations with no counters.
constexpr size_t kCompressedOverheadBytes = 1536;

}  // namespace

SizedCache::SizedCache(const FastPrp& prp, const Ladder& ladder, Reservations reservations)
    : reservations_(std::move(reservations)),
      prp_(prp),
      constant_time_prp_(prp.Shrunk(ladder.constant_time_increments)) {
  for (size_t i = 0; i < rungs(); ++i) bytes_ += ladder.rungs[i].bytes;
}

absl::StatusOr<SizedCache::Pointer> SizedCache::Grown(const Ladder& ladder,
                                                      const Reservations& added, Source& source,
                                                      CancelCheck cancel) const {
  const size_t goal = rungs() + added.size();
  const size_t increments = std::min(goal, ladder.increments);
  FastPrp prp = prp_;
  if (is_compressed()) {
    RIFFLE_ASSIGN_OR_RETURN(prp, Decompress(ladder, cancel));
  }
  while (source.archive != nullptr && prp.increments() < increments) {
    const std::optional<FastPrp> loaded = source.archive->LoadNext(source.id, prp, cancel);
    if (!loaded.has_value()) break;
    prp = *loaded;
    ++source.loaded;
  }
  if (prp.increments() == 0 && increments > 0) {
    const size_t halvings = increments - 1;
    RIFFLE_ASSIGN_OR_RETURN(prp, prp.WithCache(ladder.first_stride >> halvings, halvings, cancel));
  }
  RIFFLE_ASSIGN_OR_RETURN(prp, prp.Grown(increments, cancel));
  if (goal > increments) {
    RIFFLE_ASSIGN_OR_RETURN(prp, prp.WithTable(cancel));
  }
  Reservations all = reservations_;
  all.insert(all.end(), added.begin(), added.end());
  return std::make_shared<const SizedCache>(prp, ladder, std::move(all));
}

SizedCache::Pointer SizedCache::Shrunk(const Ladder& ladder, size_t rungs) const {
  Reservations kept = reservations_;
  kept.resize(rungs);
  return std::make_shared<const SizedCache>(prp_.Shrunk(rungs), ladder, std::move(kept));
}

absl::StatusOr<SizedCache::Pointer> SizedCache::Compressed(const Ladder& ladder,
                                                           MemoryAccount& account) const {
  // One pass to measure, so that nothing is held before it is reserved.
  size_t size = 0;
  RIFFLE_RETURN_IF_ERROR(prp_.CompressIncrement(0, [&](std::span<const uint8_t> piece) {
    size += piece.size();
    return absl::OkStatus();
  }));
  auto result = std::make_shared<SizedCache>(prp_.Shrunk(0), ladder, Reservations());
  result->bytes_ = size + kCompressedOverheadBytes;
  result->compressed_reservation_ = account.Reserve(result->bytes_);
  if (result->compressed_reservation_ == nullptr) return absl::ResourceExhaustedError("no room");
  RIFFLE_ASSIGN_OR_RETURN(SecretBuffer buffer, SecretBuffer::Allocate(size));
  std::byte* next = buffer.ExposeForWriting();
  RIFFLE_RETURN_IF_ERROR(prp_.CompressIncrement(0, [&](std::span<const uint8_t> piece) {
    next = std::ranges::copy(std::as_bytes(piece), next).out;
    return absl::OkStatus();
  }));
  result->compressed_ = std::make_unique<SecretBuffer>(std::move(buffer));
  return result;
}

absl::StatusOr<FastPrp> SizedCache::Decompress(const Ladder& ladder, CancelCheck cancel) const {
  size_t done = 0;
  const auto read = [&](std::span<uint8_t> buffer) -> absl::StatusOr<size_t> {
    const size_t size = std::min(buffer.size(), compressed_->size() - done);
    std::memcpy(buffer.data(), compressed_->ExposeForWriting() + done, size);
    done += size;
    return size;
  };
  return prp_.GrownFromCompressed(ladder.first_stride, read, cancel);
}

}  // namespace riffle
