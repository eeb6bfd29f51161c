#ifndef RIFFLE_CORE_FF1_TESTING_REFERENCE_H_
#define RIFFLE_CORE_FF1_TESTING_REFERENCE_H_

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "core/math/natural.h"
#include "core/testing/reference_aes.h"

namespace riffle {

// FF1.Encrypt as SP 800-38G writes it, on the number that X spells. For tests.
inline Natural ReferenceFf1(const ReferenceAes& aes, uint32_t radix, size_t n,
                            std::string_view tweak, const Natural& x) {
  using Bytes = std::vector<uint8_t>;
  const auto append = [](Bytes& to, const Natural& number, size_t size) {
    to.resize(to.size() + size);
    number.ToBigEndian(std::span(to).last(size));
  };
  const size_t t = tweak.size();
  const size_t u = n / 2;
  const size_t v = n - u;
  auto [num_a, num_b] = x.DivMod(Natural::Power(radix, v));
  const size_t b = ((Natural::Power(radix, v) - 1).BitLength() + 7) / 8;
  const size_t d = 4 * ((b + 3) / 4) + 4;
  Bytes p = {1, 2, 1};
  append(p, radix, 3);
  append(p, 10, 1);
  append(p, u % 256, 1);
  append(p, n, 4);
  append(p, t, 4);
  for (size_t i = 0; i < 10; ++i) {
    Bytes pq = p;
    for (const char byte : tweak) pq.push_back(byte);
    pq.resize(pq.size() + (0 - t - b - 1) % 16);
    append(pq, i, 1);
    append(pq, num_b, b);
    ReferenceAes::Block r = {};
    for (size_t j = 0; j < pq.size(); ++j) {
      r[j % 16] ^= pq[j];
      if (j % 16 == 15) r = aes.Encrypt(r);
    }
    Bytes s(r.begin(), r.end());
    for (size_t j = 1; s.size() < d; ++j) {
      ReferenceAes::Block block;
      Natural(j).ToBigEndian(block);
      for (size_t k = 0; k < 16; ++k) block[k] ^= r[k];
      for (const uint8_t byte : aes.Encrypt(block)) s.push_back(byte);
    }
    const Natural y = Natural::FromBigEndian(std::span(s).first(d));
    const Natural c = (num_a + y) % Natural::Power(radix, i % 2 == 0 ? u : v);
    num_a = std::exchange(num_b, c);
  }
  return num_a * Natural::Power(radix, v) + num_b;
}

}  // namespace riffle

#endif  // RIFFLE_CORE_FF1_TESTING_REFERENCE_H_
