#include "core/math/natural.h"

#include <openssl/bn.h>
#include <openssl/crypto.h>

#include <array>
#include <bit>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"

// OpenSSL fails only for want of memory, which Riffle does not survive.

namespace riffle {
namespace {

static_assert(sizeof(BN_ULONG) == sizeof(uint64_t));

std::shared_ptr<BIGNUM> NewBig() {
  BIGNUM* big = BN_new();
  CHECK(big != nullptr);
  return {big, BN_clear_free};
}

BN_CTX* Scratch() {
  thread_local const std::unique_ptr<BN_CTX, void (*)(BN_CTX*)> context(BN_CTX_new(), BN_CTX_free);
  CHECK(context != nullptr);
  return context.get();
}

}  // namespace

Natural Natural::Power(uint64_t base, size_t exponent) {
  Natural result = 1;
  for (Natural square = base; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = result * square;
    if (exponent > 1) square = square * square;
  }
  return result;
}

Natural Natural::FromWide(absl::uint128 wide) {
  if (absl::Uint128High64(wide) == 0) return absl::Uint128Low64(wide);
  std::array<uint8_t, 16> bytes;
  for (size_t i = bytes.size(); i-- > 0; wide >>= 8) bytes[i] = static_cast<uint8_t>(wide);
  return FromBigEndian(bytes);
}

Natural Natural::FromBigEndian(std::span<const uint8_t> bytes) {
  Big big = NewBig();
  CHECK(BN_bin2bn(bytes.data(), static_cast<int>(bytes.size()), big.get()) != nullptr);
  return FromBig(std::move(big));
}

size_t Natural::BitLength() const {
  return is_word() ? std::bit_width(word_) : BN_num_bits(big_.get());
}

std::string Natural::ToDecimal() const {
  if (is_word()) return absl::StrCat(word_);
  char* digits = BN_bn2dec(big_.get());
  CHECK(digits != nullptr);
  std::string decimal = digits;
  OPENSSL_clear_free(digits, decimal.size());
  return decimal;
}

absl::uint128 Natural::ToWide() const {
  if (is_word()) return word_;
  std::array<uint8_t, 16> bytes;
  ToBigEndian(bytes);
  absl::uint128 wide = 0;
  for (const uint8_t byte : bytes) wide = wide << 8 | byte;
  return wide;
}

void Natural::ToBigEndian(std::span<uint8_t> bytes) const {
  CHECK_GE(BN_bn2binpad(ToBig().get(), bytes.data(), static_cast<int>(bytes.size())), 0);
}

std::pair<Natural, Natural> Natural::DivMod(const Natural& divisor) const {
  CHECK(divisor != 0);
  if (is_word() && divisor.is_word()) return {word_ / divisor.word_, word_ % divisor.word_};
  Big quotient = NewBig();
  Big remainder = NewBig();
  CHECK(BN_div(quotient.get(), remainder.get(), ToBig().get(), divisor.ToBig().get(), Scratch()));
  return {FromBig(std::move(quotient)), FromBig(std::move(remainder))};
}

Natural operator+(const Natural& a, const Natural& b) {
  uint64_t word = 0;
  if (a.is_word() && b.is_word() && !__builtin_add_overflow(a.word_, b.word_, &word)) return word;
  Natural::Big sum = NewBig();
  CHECK(BN_add(sum.get(), a.ToBig().get(), b.ToBig().get()));
  return Natural::FromBig(std::move(sum));
}

Natural operator-(const Natural& a, const Natural& b) {
  CHECK(a >= b);
  if (a.is_word()) return a.word_ - b.word_;
  Natural::Big difference = NewBig();
  CHECK(BN_sub(difference.get(), a.big_.get(), b.ToBig().get()));
  return Natural::FromBig(std::move(difference));
}

Natural operator*(const Natural& a, const Natural& b) {
  uint64_t word = 0;
  if (a.is_word() && b.is_word() && !__builtin_mul_overflow(a.word_, b.word_, &word)) return word;
  Natural::Big product = NewBig();
  CHECK(BN_mul(product.get(), a.ToBig().get(), b.ToBig().get(), Scratch()));
  return Natural::FromBig(std::move(product));
}

Natural Natural::FromBig(Big big) {
  if (BN_num_bits(big.get()) <= 64) return BN_get_word(big.get());
  Natural natural;
  natural.big_ = std::move(big);
  return natural;
}

std::strong_ordering Natural::CompareBig(const Natural& a, const Natural& b) {
  if (a.is_word() || b.is_word()) return b.is_word() <=> a.is_word();
  return BN_cmp(a.big_.get(), b.big_.get()) <=> 0;
}

Natural::Big Natural::ToBig() const {
  if (!is_word()) return big_;
  Big big = NewBig();
  CHECK(BN_set_word(big.get(), word_));
  return big;
}

}  // namespace riffle
