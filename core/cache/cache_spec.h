#ifndef RIFFLE_CORE_CACHE_CACHE_SPEC_H_
#define RIFFLE_CORE_CACHE_CACHE_SPEC_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/constant_time.h"
#include "core/fastprp/fastprp.h"
#include "core/keys/derivation.h"
#include "core/keys/keyring.h"

namespace riffle {

// Stands for a derived key and its N, and reveals neither.
using CacheName = std::array<uint8_t, 32>;

// One FastPRP permutation, as derived from a master key.
struct CacheSpec {
  CacheName Name() const {
    CacheName name;
    std::ranges::copy(DeriveFor("cache-name").Expose(), name.begin());
    // It is a hash-table key. It shows which permutation a call uses, and nothing of it.
    ct::DeclassifyMemory(name.data(), name.size());
    return name;
  }
  Secret FileKey() const { return DeriveFor("cache-key"); }
  absl::StatusOr<FastPrp> Uncached() const {
    return FastPrp::Create(key->deriver->Derive(fields, 16), n);
  }

  Secret DeriveFor(std::string_view use) const {
    Frame frame = {use};
    frame.Append(fields);
    return key->deriver->Derive(frame, 32);
  }

  const KeyVersion* key;
  // What its key is derived from. They must include `n`.
  Frame fields;
  uint64_t n;
  // For statistics; empty for Encrypt and Decrypt.
  std::string_view profile;
  // The mode that its calls are expected to use.
  bool is_constant_time = false;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_CACHE_CACHE_SPEC_H_
