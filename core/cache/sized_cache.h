#ifndef RIFFLE_CORE_CACHE_SIZED_CACHE_H_
#define RIFFLE_CORE_CACHE_SIZED_CACHE_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/cancellation.h"
#include "core/cache/archive.h"
#include "core/cache/ladder.h"
#include "core/cache/memory_account.h"
#include "core/fastprp/fastprp.h"
#include "core/keys/secret.h"

namespace riffle {

// A permutation at one height of its ladder, with the memory for it reserved.
// Immutable: a resize makes another, which shares the rungs that both have.
class SizedCache {
 public:
  using Pointer = std::shared_ptr<const SizedCache>;
  using Reservations = std::vector<MemoryAccount::Reservation>;

  // Where growth may find increments, and how many it found.
  struct Source {
    Archive* archive;  // May be null.
    const Archive::Id& id;
    size_t loaded = 0;
  };

  // `reservations` has one for each rung of `prp`.
  SizedCache(const FastPrp& prp, const Ladder& ladder, Reservations reservations);

  // Grown climbs one rung for each of `added`. A compressed cache climbs its first.
  absl::StatusOr<Pointer> Grown(const Ladder& ladder, const Reservations& added, Source& source,
                                CancelCheck cancel) const;

  // Shrunk keeps the first `rungs`, with no scan.
  Pointer Shrunk(const Ladder& ladder, size_t rungs) const;

  // Compressed returns a cache with no rungs that can regain its first quickly.
  // This one must have an increment.
  absl::StatusOr<Pointer> Compressed(const Ladder& ladder, MemoryAccount& account) const;

  const FastPrp& prp(bool constant_time) const { return constant_time ? constant_time_prp_ : prp_; }
  size_t rungs() const { return reservations_.size(); }
  bool is_compressed() const { return compressed_ != nullptr; }
  size_t bytes() const { return bytes_; }

 private:
  absl::StatusOr<FastPrp> Decompress(const Ladder& ladder, CancelCheck cancel) const;

  // First, so that they are released after the memory is.
  Reservations reservations_;
  MemoryAccount::Reservation compressed_reservation_;

  FastPrp prp_;
  FastPrp constant_time_prp_;
  std::unique_ptr<SecretBuffer> compressed_;
  size_t bytes_ = 0;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_CACHE_SIZED_CACHE_H_
