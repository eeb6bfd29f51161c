#ifndef RIFFLE_CORE_FASTPRP_TESTING_REFERENCE_H_
#define RIFFLE_CORE_FASTPRP_TESTING_REFERENCE_H_

#include <cstdint>
#include <vector>

#include "core/keys/secret.h"
#include "core/testing/reference_aes.h"

namespace riffle {

// FastPRP as the paper's Figures 2 and 3 write it, one bit at a time. For tests.
class ReferenceFastPrp {
 public:
  ReferenceFastPrp(const Secret& key, uint64_t n) : aes_(key), n_(n) {}

  uint64_t Permute(uint64_t x) { return Permute(x, 0, n_, 0); }
  uint64_t Unpermute(uint64_t y) { return Unpermute(y, 0, n_, 0); }

 private:
  uint64_t Permute(uint64_t x, uint64_t alpha, uint64_t l, uint64_t d) {
    if (l == 1) return alpha;
    const uint64_t zeros = Count(0, d, alpha, l);
    if (Beta(d, alpha + x) == 0) return Permute(Count(0, d, alpha, x), alpha, zeros, d + 1);
    return Permute(Count(1, d, alpha, x), alpha + zeros, l - zeros, d + 1);
  }

  uint64_t Unpermute(uint64_t y, uint64_t alpha, uint64_t l, uint64_t d) {
    if (l == 1) return 0;
    const uint64_t zeros = Count(0, d, alpha, l);
    if (y < zeros) return Locate(0, d, alpha, Unpermute(y, alpha, zeros, d + 1) + 1);
    return Locate(1, d, alpha, Unpermute(y - zeros, alpha + zeros, l - zeros, d + 1) + 1);
  }

  // C0 and C1: how many of the x bits from alpha equal `bit`.
  uint64_t Count(int bit, uint64_t d, uint64_t alpha, uint64_t x) {
    uint64_t count = 0;
    for (uint64_t i = 0; i < x; ++i) count += Beta(d, alpha + i) == bit ? 1 : 0;
    return count;
  }

  // Their inverses: how far from alpha the k-th such bit is.
  uint64_t Locate(int bit, uint64_t d, uint64_t alpha, uint64_t k) {
    for (uint64_t i = 0;; ++i) {
      if (Beta(d, alpha + i) == bit && --k == 0) return i;
    }
  }

  int Beta(uint64_t d, uint64_t i) {
    const uint64_t p = d * n_ + i;
    while (stream_.size() <= p / 128) stream_.push_back(aes_.EncryptCounter(stream_.size()));
    return stream_[p / 128][p % 128 / 8] >> p % 8 & 1;
  }

  ReferenceAes aes_;
  uint64_t n_;
  std::vector<ReferenceAes::Block> stream_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_FASTPRP_TESTING_REFERENCE_H_
