#include <dlfcn.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include "absl/log/check.h"
#include "bench/randen/workloads.h"
#include "benchmark/benchmark.h"
#include "core/randen/seeded_stream.h"
#include "core/randen/unseeded_stream.h"

namespace riffle {
namespace {

class ChaCha20 {
 public:
  ChaCha20() {
    constexpr uint8_t kKeyAndNonce[32] = {};
    CHECK(EVP_EncryptInit_ex(context_.get(), EVP_chacha20(), nullptr, kKeyAndNonce, kKeyAndNonce));
  }

  // XORs the keystream over what was there, which is as random as the keystream.
  void Fill(std::span<uint8_t> out) {
    int written;
    CHECK(EVP_EncryptUpdate(context_.get(), out.data(), &written, out.data(), out.size()));
  }

 private:
  std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context_{EVP_CIPHER_CTX_new(),
                                                                           EVP_CIPHER_CTX_free};
};

struct RandBytes {
  static void Fill(std::span<uint8_t> out) { CHECK_EQ(RAND_bytes(out.data(), out.size()), 1); }
};

// Words from a source of bytes. The paper's buffer is 256 bytes; a larger one is
// fairer to OpenSSL, whose calls are costly.
template <typename Source>
class Buffered : public Source {
 public:
  uint64_t operator()() {
    if (next_ == kWords) {
      this->Fill({reinterpret_cast<uint8_t*>(words_), sizeof(words_)});
      next_ = 0;
    }
    return words_[next_++];
  }

 private:
  static constexpr size_t kWords = 512;

  uint64_t words_[kWords] = {};
  size_t next_ = kWords;
};

SeededStream Seeded() {
  constexpr uint8_t kSeed[] = {1};
  return SeededStream::Create(kSeed).value();
}

UnseededStream Unseeded() { return UnseededStream::Create().value(); }

void CreateUnseeded(benchmark::State& state) {
  for (auto _ : state) benchmark::DoNotOptimize(Unseeded()());
}
BENCHMARK(CreateUnseeded);

void SmallReply(benchmark::State& state) {
  UnseededStream stream = Unseeded();
  uint8_t bytes[32];
  for (auto _ : state) {
    stream.Fill(bytes);
    stream.ForgetOutput();
  }
}
BENCHMARK(SmallReply);

template <typename T, typename Draw>
void MeasureDraws(benchmark::State& state, Draw draw) {
  UnseededStream stream = Unseeded();
  std::vector<T> values(workloads::kItems);
  for (auto _ : state) draw(stream, values);
  state.SetItemsProcessed(state.iterations() * values.size());
}

void Integers(benchmark::State& state) {
  const IntegerRange die = IntegerRange::Create(1, 6).value();
  MeasureDraws<int64_t>(state, [&](auto& stream, auto& out) { stream.FillIntegers(die, out); });
}
BENCHMARK(Integers);

void Doubles(benchmark::State& state) {
  MeasureDraws<double>(state, [](auto& stream, auto& out) { stream.FillDoubles(out); });
}
BENCHMARK(Doubles);

void Sample(benchmark::State& state) {
  const IntegerRange range = IntegerRange::Create(1, state.range(0)).value();
  MeasureDraws<int64_t>(state,
                        [&](auto& stream, auto& out) { CHECK_OK(stream.FillSample(range, out)); });
}
BENCHMARK(Sample)->Arg(workloads::kItems)->Arg(int64_t{1} << 60);

[[maybe_unused]] const bool kAreRegistered = [] {
  workloads::Register("Seeded", Seeded);
  workloads::Register("Unseeded", Unseeded);
  workloads::Register("Mt19937", [] { return std::mt19937_64(); });
  workloads::Register("ChaCha20", [] { return Buffered<ChaCha20>(); });
  workloads::Register("RandBytes", [] { return Buffered<RandBytes>(); });
  if (const char* path = std::getenv("RIFFLE_BENCH_PEER")) {
    void* peer = dlopen(path, RTLD_NOW);
    CHECK(peer != nullptr) << dlerror();
    reinterpret_cast<void (*)()>(dlsym(peer, "RegisterPeer"))();
  }
  return true;
}();

}  // namespace
}  // namespace riffle
