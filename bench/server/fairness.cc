// Usage: fairness FOLDER PID beside
// Times one caller of the riffled in FOLDER, alone and beside a hostile one, whose bearer
// token is "hostile".

#include <algorithm>
#include <deque>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "bench/server/load.h"

namespace riffle::server {
namespace {

v1::TokenizeRequest Cards(int count) {
  v1::TokenizeRequest request;
  request.set_profile("card");
  while (request.items_size() < count) request.add_items()->set_value("4242424242424242");
  return request;
}

v1::IntegersRequest Scan(uint64_t domain) {
  thread_local std::mt19937_64 random(std::random_device{}());
  v1::IntegersRequest request;
  request.set_domain(domain);
  request.add_values(1);
  request.set_tweak(absl::StrCat(random()));
  return request;
}

// Calls come every few milliseconds, as a small caller's do, and find the server asleep.
double P99(const client::Client& client, int cards, int calls) {
  std::vector<double> samples(calls);
  for (double& sample : samples) {
    v1::TokenizeRequest request = Cards(cards);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    const Clock::time_point start = Clock::now();
    CHECK_OK(client.Tokenize(std::move(request)));
    sample = NsSince(start);
  }
  std::ranges::sort(samples);
  return samples[calls * 99 / 100];
}

void Measure(const std::string& name, const client::Client& client) {
  Print(name + "/one", P99(client, 1, 500));
  Print(name + "/batch", P99(client, kBatch, 200));
  const Clock::time_point start = Clock::now();
  for (int i = 0; i < 8; ++i) CHECK_OK(client.Encrypt(Scan(uint64_t{1} << 32)));
  Print(name + "/uncached", NsSince(start));
}

void Run(const std::string& address) {
  const client::Client client(NewConnection(address));
  const client::Client hostile(
      NewConnection(address),
      {.bearer_token = "hostile", .timeout = std::chrono::seconds(1), .max_attempts = 1});
  v1::GenerateRequest far;
  far.mutable_bytes();
  far.mutable_seed()->set_value("seed");
  far.mutable_seed()->set_position(uint64_t{1} << 40);
  const v1::TokenizeRequest cards = Cards(10'000);
  const v1::TokenizeRequest few_cards = Cards(100);
  v1::KeystreamRequest keystream;
  keystream.set_variant(v1::PRF_VARIANT_CRT);
  keystream.set_nonce(std::string(12, 'n'));
  keystream.set_count(4 << 20);
  const auto ignore = [](const v1::KeystreamResponse& /*response*/) { return absl::OkStatus(); };
  const std::pair<std::string, std::function<void()>> hostilities[] = {
      {"skips", [&] { hostile.Generate(far).IgnoreError(); }},
      {"scans", [&] { hostile.Encrypt(Scan(uint64_t{1} << 36)).IgnoreError(); }},
      {"cards", [&] { hostile.Tokenize(cards).IgnoreError(); }},
      {"few_cards", [&] { hostile.Tokenize(few_cards).IgnoreError(); }},
      {"streams", [&] { hostile.Keystream(keystream, ignore).IgnoreError(); }}};
  for (int round = 0; round < 3; ++round) {
    Measure("idle", client);
    for (const auto& [name, act] : hostilities) {
      std::deque<std::jthread> threads;
      while (threads.size() < 8) {
        threads.emplace_back([&](const std::stop_token& stop) {
          while (!stop.stop_requested()) act();
        });
      }
      Measure(name, client);
      for (std::jthread& thread : threads) thread.request_stop();
    }
  }
}

}  // namespace
}  // namespace riffle::server

int main(int argc, char** argv) {
  CHECK_EQ(argc, 4);
  riffle::server::Run(absl::StrCat("unix:", argv[1], "/riffle.sock"));
}
