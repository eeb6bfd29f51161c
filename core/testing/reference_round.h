// One AES round as FIPS 197 writes it, for reference implementations.

#ifndef RIFFLE_CORE_TESTING_REFERENCE_ROUND_H_
#define RIFFLE_CORE_TESTING_REFERENCE_ROUND_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace riffle::reference {

using Block = std::array<uint8_t, 16>;

inline Block Xor(Block a, const Block& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] ^= b[i];
  return a;
}

constexpr uint8_t Double(uint8_t x) { return x << 1 ^ (x >> 7) * 0x1b; }

inline constexpr std::array<uint8_t, 256> kSbox = [] {
  // 3 generates the field, so the inverse of 3^i is 3^(255 - i).
  std::array<uint8_t, 256> powers = {1};
  for (size_t i = 1; i < 256; ++i) powers[i] = powers[i - 1] ^ Double(powers[i - 1]);
  std::array<uint8_t, 256> sbox = {0x63};
  for (size_t i = 0; i < 255; ++i) {
    const uint8_t x = powers[255 - i];
    sbox[powers[i]] =
        x ^ std::rotl(x, 1) ^ std::rotl(x, 2) ^ std::rotl(x, 3) ^ std::rotl(x, 4) ^ 0x63;
  }
  return sbox;
}();

inline Block MixColumns(const Block& in) {
  Block out;
  for (size_t n = 0; n < 16; ++n) {
    const auto below = [&](size_t rows) { return in[n / 4 * 4 + (n + rows) % 4]; };
    out[n] = Double(below(0) ^ below(1)) ^ below(1) ^ below(2) ^ below(3);
  }
  return out;
}

// MixColumns(ShiftRows(SubBytes(in))), with no key.
inline Block Round(const Block& in) {
  Block shifted;
  for (size_t n = 0; n < 16; ++n) shifted[n] = kSbox[in[(n + 4 * (n % 4)) % 16]];
  return MixColumns(shifted);
}

// The round function that Simpira and Randen share.
inline Block TwoRounds(const Block& in, const Block& key) { return Round(Xor(Round(in), key)); }

}  // namespace riffle::reference

#endif  // RIFFLE_CORE_TESTING_REFERENCE_ROUND_H_
