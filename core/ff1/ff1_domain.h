#ifndef RIFFLE_CORE_FF1_FF1_DOMAIN_H_
#define RIFFLE_CORE_FF1_FF1_DOMAIN_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "core/base/direction.h"
#include "core/ff1/ff1.h"
#include "core/keys/secret.h"
#include "core/math/natural.h"

namespace riffle {

// A permutation of 0 to N-1, for any N from a million up. It runs FF1 in radix 2
// on the fewest bits that hold N-1, and repeats until the result is below N
// ("cycle walking"). Immutable, and safe to share between threads.
class Ff1Domain {
 public:
  static absl::StatusOr<Ff1Domain> Create(const Secret& key, const Natural& n,
                                          std::string_view tweak);

  // Apply returns the image or, for kInverse, the preimage of a value below N.
  Natural Apply(Direction direction, Natural value) const;

  // ApplyToWords is Apply for a batch, in place. N must be below 2^64.
  void ApplyToWords(Direction direction, std::span<uint64_t> values) const;

  // ApplyInConstantTime is ApplyToWords with no branch, address or division that
  // depends on the key, the tweak's bytes or the values. It always makes 64 passes.
  //
  // It returns the number of *overflows*: values that needed more, and were
  // finished in variable time. For each value, the chance of that is below 2^-64.
  size_t ApplyInConstantTime(Direction direction, std::span<uint64_t> values) const;

  // ApplyWithPassesForTest is the same with fewer passes, to provoke overflows.
  size_t ApplyWithPassesForTest(size_t passes, Direction direction,
                                std::span<uint64_t> values) const {
    return ApplyPadded(passes, direction, values);
  }

 private:
  Ff1Domain(const Ff1& ff1, Natural n) : ff1_(ff1), n_(std::move(n)) {}

  size_t ApplyPadded(size_t passes, Direction direction, std::span<uint64_t> values) const;

  Ff1 ff1_;
  Natural n_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_FF1_FF1_DOMAIN_H_
