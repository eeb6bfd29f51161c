// Each benchmark but Derive counts bytes of output.

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/log/check.h"
#include "benchmark/benchmark.h"
#include "core/keys/derivation.h"
#include "core/spring/prf.h"
#include "core/spring/spring.h"

namespace riffle {
namespace {

constexpr size_t kStreamChunk = size_t{16} << 10;

// SPRING-CRT's top bit is no output.
void CountBlocks(benchmark::State& state, SpringVariant variant, size_t blocks) {
  const int64_t bits = variant == SpringVariant::kBch ? 64 : 127;
  state.SetBytesProcessed(state.iterations() * blocks * bits / 8);
  state.SetLabel(std::string(SpringPathName()));
}

// The arguments are the bits of an input and the inputs in a call.
void Standalone(benchmark::State& state, SpringVariant variant) {
  const Spring spring =
      Spring::Create(Secret(kSpringSeedBytes), variant, state.range(0) / 8).value();
  const size_t count = state.range(1);
  std::vector<uint8_t> inputs(count * spring.input_bytes());
  std::ranges::generate(inputs, std::mt19937(1));
  std::vector<uint8_t> outputs(count * spring.output_bytes());
  for (auto _ : state) CHECK_OK(spring.Evaluate(inputs, outputs));
  CountBlocks(state, variant, count);
}
BENCHMARK_CAPTURE(Standalone, bch, SpringVariant::kBch)->ArgsProduct({{64, 128}, {1, 256}});
BENCHMARK_CAPTURE(Standalone, crt, SpringVariant::kCrt)->ArgsProduct({{64, 128}, {1, 256}});

void Counter(benchmark::State& state, SpringVariant variant) {
  const SpringKeystream keystream =
      SpringKeystream::Create(Secret(kSpringSeedBytes), variant).value();
  KeystreamReader reader = keystream.Open(std::array<uint8_t, kSpringNonceBytes>{}).value();
  std::vector<uint8_t> chunk(kStreamChunk);
  for (auto _ : state) CHECK_OK(reader.Read(chunk));
  state.SetBytesProcessed(state.iterations() * chunk.size());
}
BENCHMARK_CAPTURE(Counter, bch, SpringVariant::kBch);
BENCHMARK_CAPTURE(Counter, crt, SpringVariant::kCrt);

void Messages(benchmark::State& state, SpringVariant variant) {
  const Prf prf = Prf::Derive(KeyDeriver(Secret(32)), variant, PrfUse::kMessage).value();
  const std::vector<std::string_view> messages(256, "0123456789abcdef");
  std::vector<uint8_t> outputs(messages.size() * prf.output_bytes());
  for (auto _ : state) CHECK_OK(prf.Evaluate(messages, outputs));
  CountBlocks(state, variant, messages.size());
}
BENCHMARK_CAPTURE(Messages, bch, SpringVariant::kBch);
BENCHMARK_CAPTURE(Messages, crt, SpringVariant::kCrt);

void Derive(benchmark::State& state, SpringVariant variant) {
  const KeyDeriver deriver(Secret(32));
  for (auto _ : state) CHECK_OK(Prf::Derive(deriver, variant, PrfUse::kInput16));
  state.counters["key_bytes"] = Prf::KeyBytes(variant, PrfUse::kInput16);
}
BENCHMARK_CAPTURE(Derive, bch, SpringVariant::kBch);
BENCHMARK_CAPTURE(Derive, crt, SpringVariant::kCrt);

void AesCtr(benchmark::State& state) {
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> context(EVP_CIPHER_CTX_new(),
                                                                           EVP_CIPHER_CTX_free);
  const uint8_t zeros[16] = {};
  CHECK_EQ(EVP_EncryptInit_ex(context.get(), EVP_aes_128_ctr(), nullptr, zeros, zeros), 1);
  std::vector<uint8_t> chunk(kStreamChunk);
  int written = 0;
  for (auto _ : state) {
    CHECK_EQ(EVP_EncryptUpdate(context.get(), chunk.data(), &written, chunk.data(), chunk.size()),
             1);
  }
  state.SetBytesProcessed(state.iterations() * chunk.size());
}
BENCHMARK(AesCtr);

// OpenSSL's SHA-256 with the keyed states kept, which is quicker than its EVP_MAC.
void HmacSha256(benchmark::State& state) {
  const Hmac hmac(Secret(32));
  std::array<uint8_t, Hmac::kSize> mac;
  for (auto _ : state) hmac.Sign({"0123456789abcdef"}, mac);
  state.SetBytesProcessed(state.iterations() * mac.size());
}
BENCHMARK(HmacSha256);

}  // namespace
}  // namespace riffle
