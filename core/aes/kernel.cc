#include "core/aes/kernel.h"

#include <cstring>

#include "core/aes/vector.h"

namespace riffle::RIFFLE_BACKEND {
namespace {

// FIPS 197, section 5.2. Unrolled, since a card's key serves one value.
template <size_t kKeyWords>
void ExpandKeyOfSize(const uint8_t* key, RoundKeys& out) {
  constexpr size_t kRounds = kKeyWords + 6;
  out.rounds = kRounds;
  std::memcpy(out.words, key, 4 * kKeyWords);
  uint32_t round_constant = 1;
  _Pragma("GCC unroll 60") for (size_t i = kKeyWords; i < 4 * (kRounds + 1); ++i) {
    uint32_t word = out.words[i - 1];
    if (i % kKeyWords == 0) {
      word = SubWord(word >> 8 | word << 24) ^ round_constant;
      round_constant = round_constant << 1 ^ (round_constant >> 7) * 0x11b;
    } else if (kKeyWords == 8 && i % kKeyWords == 4) {
      word = SubWord(word);
    }
    out.words[i] = out.words[i - kKeyWords] ^ word;
  }
}

void ExpandKey(const uint8_t* key, size_t key_bytes, RoundKeys& out) {
  if (key_bytes == 16) return ExpandKeyOfSize<4>(key, out);
  if (key_bytes == 24) return ExpandKeyOfSize<6>(key, out);
  return ExpandKeyOfSize<8>(key, out);
}

// Encrypts N Vecs at a time while that many remain, and moves past them.
template <size_t N>
RIFFLE_INLINE void EncryptGroups(const Cipher& cipher, uint8_t*& blocks, size_t& count) {
  for (; count >= N * kBlocksPerVec; count -= N * kBlocksPerVec, blocks += N * sizeof(Vec)) {
    Vec vecs[N];
    RIFFLE_UNROLL
    for (size_t i = 0; i < N; ++i) vecs[i] = LoadVec(blocks + i * sizeof(Vec));
    cipher.Encrypt(vecs);
    StoreVecs(vecs, blocks);
  }
}

void Encrypt(const RoundKeys& keys, uint8_t* blocks, size_t count) {
  const Cipher cipher(keys);
  EncryptGroups<kPipelineVecs>(cipher, blocks, count);
  EncryptGroups<4>(cipher, blocks, count);
  for (; count > 0; --count, blocks += kAesBlockBytes) {
    Vec vecs[] = {LoadBlock(blocks)};
    cipher.Encrypt(vecs);
    StoreBlock(vecs[0], blocks);
  }
}

void Keystream(const RoundKeys& keys, uint64_t first, uint8_t* blocks, size_t count) {
  const Cipher cipher(keys);
  Vec counter = CounterVec(first);
  Vec vecs[kPipelineVecs];
  for (; count >= kPipelineBlocks; count -= kPipelineBlocks, blocks += sizeof(vecs)) {
    TakeCounters(counter, vecs);
    cipher.Encrypt(vecs);
    StoreVecs(vecs, blocks);
  }
  if (count == 0) return;
  uint8_t last[sizeof(vecs)];
  TakeCounters(counter, vecs);
  cipher.Encrypt(vecs);
  StoreVecs(vecs, last);
  std::memcpy(blocks, last, count * kAesBlockBytes);
}

}  // namespace

const AesKernel kAesKernel = {ExpandKey, Encrypt, Keystream};

}  // namespace riffle::RIFFLE_BACKEND
