#ifndef RIFFLE_CORE_MATH_NATURAL_H_
#define RIFFLE_CORE_MATH_NATURAL_H_

#include <openssl/types.h>

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "absl/numeric/int128.h"

namespace riffle {

// A non-negative integer of any size. One below 2^64 is a plain word, which is
// stored and read without a branch on its value or an allocation. Larger ones
// use OpenSSL's arithmetic, in variable time, and are wiped when freed.
class Natural {
 public:
  Natural(uint64_t word = 0) : word_(word) {}  // NOLINT(google-explicit-constructor)

  static Natural Power(uint64_t base, size_t exponent);
  static Natural FromWide(absl::uint128 wide);
  static Natural FromBigEndian(std::span<const uint8_t> bytes);

  bool is_word() const { return big_ == nullptr; }
  // The number must be below 2^64.
  uint64_t word() const { return word_; }

  // BitLength returns the fewest bits that hold the number: none for zero.
  size_t BitLength() const;
  std::string ToDecimal() const;
  // The number must be below 2^128.
  absl::uint128 ToWide() const;
  // ToBigEndian fills all of `bytes`, which must be enough.
  void ToBigEndian(std::span<uint8_t> bytes) const;

  // DivMod returns the quotient and the remainder. `divisor` must not be zero.
  std::pair<Natural, Natural> DivMod(const Natural& divisor) const;

  friend Natural operator+(const Natural& a, const Natural& b);
  // `b` must not exceed `a`.
  friend Natural operator-(const Natural& a, const Natural& b);
  friend Natural operator*(const Natural& a, const Natural& b);
  friend Natural operator%(const Natural& a, const Natural& b) { return a.DivMod(b).second; }

  friend std::strong_ordering operator<=>(const Natural& a, const Natural& b) {
    return a.is_word() && b.is_word() ? a.word_ <=> b.word_ : CompareBig(a, b);
  }
  friend bool operator==(const Natural& a, const Natural& b) { return std::is_eq(a <=> b); }

 private:
  using Big = std::shared_ptr<BIGNUM>;

  static Natural FromBig(Big big);
  static std::strong_ordering CompareBig(const Natural& a, const Natural& b);
  Big ToBig() const;

  uint64_t word_;
  Big big_;  // Set exactly when the number is at least 2^64, and never modified.
};

}  // namespace riffle

#endif  // RIFFLE_CORE_MATH_NATURAL_H_
