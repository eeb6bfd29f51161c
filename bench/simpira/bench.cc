#include <openssl/evp.h>

#include <cstdint>
#include <memory>
#include <numeric>
#include <vector>

#include "bench/simpira/round_limit.h"
#include "benchmark/benchmark.h"
#include "core/simpira/simpira.h"
#include "core/simpira/wide_block_cipher.h"

namespace riffle {
namespace {

// Inputs of b blocks, each in its own allocation, as a server has them.
class Batch {
 public:
  Batch(size_t b, size_t count) : inputs_(count, std::vector<uint8_t>(16 * b, 1)) {
    for (std::vector<uint8_t>& input : inputs_) pointers_.push_back(input.data());
  }

  template <typename Transform>
  void Measure(benchmark::State& state, Transform transform) {
    for (auto _ : state) transform(pointers_);
    state.SetBytesProcessed(state.iterations() * inputs_.size() * inputs_[0].size());
  }

 private:
  std::vector<std::vector<uint8_t>> inputs_;
  std::vector<uint8_t*> pointers_;
};

// Whole groups for every kernel, and within the first-level cache up to b = 32.
size_t BatchSize(size_t b) { return b <= 2 ? 480 : b <= 8 ? 120 : 24; }

void AesRound(benchmark::State& state) {
  const RoundLimitKernel& kernel = RoundLimitKernelFor(ActiveBackend().value());
  int64_t rounds = 0;
  for (auto _ : state) rounds += kernel.run();
  state.SetItemsProcessed(rounds);
}
BENCHMARK(AesRound);

void MeasureSimpira(benchmark::State& state, Direction direction) {
  const size_t b = state.range(0);
  const Simpira simpira = Simpira::Create(b).value();
  Batch(b, BatchSize(b)).Measure(state, [&](const auto& all) { simpira.Apply(direction, all); });
}
void Forward(benchmark::State& state) { MeasureSimpira(state, Direction::kForward); }
void Inverse(benchmark::State& state) { MeasureSimpira(state, Direction::kInverse); }

void MeasureCipher(benchmark::State& state, size_t count) {
  const size_t b = state.range(0);
  const WideBlockCipher cipher = WideBlockCipher::Create(Secret(32), 16 * b).value();
  Batch(b, count).Measure(state, [&](const auto& all) { cipher.Apply(Direction::kForward, all); });
}
void Cipher(benchmark::State& state) { MeasureCipher(state, BatchSize(state.range(0))); }
void CipherAlone(benchmark::State& state) { MeasureCipher(state, 1); }

// Each input is a sector, with its own tweak.
void Xts(benchmark::State& state) {
  const size_t b = state.range(0);
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context(
      EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  uint8_t key[32];
  std::iota(key, key + sizeof(key), 0);
  bool is_ok = EVP_EncryptInit_ex(context.get(), EVP_aes_128_xts(), nullptr, key, nullptr) == 1;
  uint8_t tweak[16] = {};
  Batch(b, BatchSize(b)).Measure(state, [&](const auto& all) {
    for (uint8_t* sector : all) {
      int written;
      ++tweak[0];
      is_ok &= EVP_EncryptInit_ex(context.get(), nullptr, nullptr, nullptr, tweak) == 1 &&
               EVP_EncryptUpdate(context.get(), sector, &written, sector, 16 * b) == 1;
    }
  });
  if (!is_ok) state.SkipWithError("OpenSSL's AES-XTS failed");
}

const std::vector<std::vector<int64_t>> kWidths = {{1, 2, 3, 4, 6, 8, 16, 32, 256, 4096}};
BENCHMARK(Forward)->ArgsProduct(kWidths);
BENCHMARK(Inverse)->ArgsProduct(kWidths);
BENCHMARK(Cipher)->ArgsProduct(kWidths);
BENCHMARK(CipherAlone)->ArgsProduct(kWidths);
BENCHMARK(Xts)->ArgsProduct(kWidths);

}  // namespace
}  // namespace riffle
