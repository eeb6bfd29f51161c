// Usage: load FOLDER PID [latency]. Loads the riffled that serves in FOLDER, and
// prints one figure a line for suite.py.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <fstream>
#include <functional>
#include <iostream>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "client/cpp/client.h"
#include "core/token/tokenizer.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "grpcpp/grpcpp.h"
#include "riffle/v1/random.grpc.pb.h"
#include "riffle/v1/token.grpc.pb.h"
#include "server/config/config_file.h"
#include "server/service/reactors.h"

namespace riffle::server {
namespace {

using Clock = std::chrono::steady_clock;
using Action = std::function<void()>;

void Print(const std::string& name, double value) { std::cout << name << " " << value << "\n"; }

double NsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}

double CpuNs(clockid_t clock) {
  timespec now;
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) * 1e9 + static_cast<double>(now.tv_nsec);
}

std::string RandomSsn() {
  thread_local std::mt19937 random(std::random_device{}());
  return absl::StrFormat("%03d-%02d-%04d", random() % 665 + 1, random() % 99 + 1,
                         random() % 9999 + 1);
}

std::shared_ptr<grpc::Channel> NewConnection(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

// The two take turns, so that both see the same noise. With a `period`, latency
// counts from when a call was due, so a stall is charged to the calls behind it.
void CompareLatency(const std::string& name, const Action& empty, const Action& tokenize,
                    std::chrono::microseconds period = {}) {
  std::vector<double> samples[2];
  Clock::time_point due = Clock::now();
  for (int i = 0; i < 6000; ++i) {
    due = period.count() == 0 ? Clock::now() : due + period;
    std::this_thread::sleep_until(due);
    (i % 2 == 0 ? empty : tokenize)();
    samples[i % 2].push_back(NsSince(due));
  }
  for (const int i : {0, 1}) {
    std::ranges::sort(samples[i]);
    const std::string prefix = name + (i == 0 ? "/empty" : "/tokenize");
    Print(prefix + "/p50", samples[i][samples[i].size() / 2]);
    Print(prefix + "/p99", samples[i][samples[i].size() * 99 / 100]);
  }
}

void MeasureCallers(const std::string& address, bool merge) {
  const client::Client client(NewConnection(address), {.merge_calls = merge});
  std::atomic<int> calls = 0;
  const Clock::time_point start = Clock::now();
  std::vector<std::jthread> callers;
  while (callers.size() < 64) {
    callers.emplace_back([&] {
      for (; NsSince(start) < 1e9; ++calls) CHECK_OK(client.Tokenize("ssn", RandomSsn()));
    });
  }
  callers.clear();
  Print(merge ? "callers/merged" : "callers/apart", NsSince(start) / calls);
}

void MeasureBatches(const client::Client& client, pid_t pid, Pipeline& local) {
  constexpr int kBatch = 1000;
  constexpr int kRounds = 300;
  clockid_t server_clock = 0;
  CHECK_EQ(clock_getcpuclockid(pid, &server_clock), 0);
  const Snapshot::Pointer snapshot = local.snapshot();
  const Profile* ssn = snapshot->FindProfile("ssn");
  double in_process_ns = 0;
  const double start = CpuNs(server_clock);
  for (int round = 0; round < kRounds; ++round) {
    v1::TokenizeRequest request;
    request.set_profile("ssn");
    std::vector<TokenInput> inputs;
    while (inputs.size() < kBatch) {
      v1::TokenItem& item = *request.add_items();
      item.set_value(RandomSsn());
      inputs.push_back({ssn, ssn->versions().front().key, item.value()});
    }
    const double before = CpuNs(CLOCK_THREAD_CPUTIME_ID);
    Allowance allowance;
    CHECK_OK(Tokenizer(Direction::kForward, inputs, &local.caches().store()).Run(allowance));
    in_process_ns += CpuNs(CLOCK_THREAD_CPUTIME_ID) - before;
    CHECK_OK(client.Tokenize(std::move(request)));
  }
  Print("batch/server", (CpuNs(server_clock) - start) / (kBatch * kRounds));
  Print("batch/in_process", in_process_ns / (kBatch * kRounds));
}

// The real handler, but that a request for doubles gets constant bytes.
absl::StatusOr<Job> HandleEither(Call& call, const v1::StreamRequest& request,
                                 v1::RandomResponse& response) {
  if (!request.has_doubles()) return HandleStream(call, request, response);
  response.mutable_data()->resize(kStreamChunkBytes, 'x');
  return [&call, left = request.count()](Allowance& /*allowance*/) mutable {
    call.set_has_more((left -= kStreamChunkBytes) > 0);
    return absl::OkStatus();
  };
}

struct ComparedStreams final
    : v1::RandomService::WithRawCallbackMethod_Stream<v1::RandomService::Service> {
  explicit ComparedStreams(Pipeline& pipeline) : entrance{pipeline, "local"} {}

  WriteReactor* Stream(grpc::CallbackServerContext* context,
                       const grpc::ByteBuffer* request) override {
    return ServeStream(entrance, Route::To<HandleEither>("Stream"), *context, *request);
  }

  Entrance entrance;
};

void MeasureStreams(const std::string& address, Pipeline& local) {
  ComparedStreams service(local);
  const auto server = grpc::ServerBuilder()
                          .AddListeningPort(address, grpc::InsecureServerCredentials())
                          .RegisterService(&service)
                          .BuildAndStart();
  const client::Client client(NewConnection(address));
  for (int round = 0; round < 7; ++round) {
    for (const std::string kind : {"constant", "unseeded", "seeded"}) {
      v1::StreamRequest request;
      request.set_count(64 << 20);
      kind == "constant" ? void(request.mutable_doubles()) : void(request.mutable_bytes());
      if (kind == "seeded") request.mutable_seed()->set_value("seed");
      const Clock::time_point start = Clock::now();
      CHECK_OK(client.Stream(request, [](const auto& /*response*/) { return absl::OkStatus(); }));
      Print("stream/" + kind, NsSince(start) / static_cast<double>(request.count()));
    }
  }
}

void PrintThreads(const std::string& name, pid_t pid) {
  std::ifstream status(absl::StrCat("/proc/", pid, "/status"));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("Threads:")) Print(name, std::stod(line.substr(8)));
  }
}

void WithStalledStreams(const std::string& address, const Action& action) {
  v1::RandomService::Stub stub(NewConnection(address));
  v1::StreamRequest request;
  request.mutable_bytes();
  std::vector<grpc::ClientContext> contexts(1000);
  std::vector<std::unique_ptr<grpc::ClientReader<v1::RandomResponse>>> readers;
  for (grpc::ClientContext& context : contexts) {
    v1::RandomResponse first;
    CHECK(readers.emplace_back(stub.Stream(&context, request))->Read(&first));
  }
  // Until flow control has stopped them all.
  std::this_thread::sleep_for(std::chrono::seconds(3));
  action();
  for (grpc::ClientContext& context : contexts) context.TryCancel();
}

void WithColdScans(const client::Client& client, const Action& action) {
  const std::jthread scanner([&](const std::stop_token& stop) {
    v1::IntegersRequest request;
    request.set_domain(uint64_t{1} << 34);
    request.add_values(1);
    for (int tweak = 0; !stop.stop_requested(); ++tweak) {
      request.set_tweak(absl::StrCat(tweak));
      CHECK_OK(client.Encrypt(request));
    }
  });
  action();
}

void Run(const std::string& folder, pid_t pid, bool is_latency_only) {
  const std::string address = "unix:" + folder + "/riffle.sock";
  const auto channel = NewConnection(address);
  const client::Client client(channel);
  grpc::health::v1::Health::Stub health(channel);
  v1::TokenService::Stub tokens(channel);
  const Action empty = [&] {
    grpc::ClientContext context;
    grpc::health::v1::HealthCheckResponse response;
    CHECK(health.Check(&context, {}, &response).ok());
  };
  const Action tokenize = [&] {
    grpc::ClientContext context;
    v1::TokenizeRequest request;
    request.set_profile("ssn");
    request.add_items()->set_value(RandomSsn());
    v1::TokenizeResponse response;
    CHECK(tokens.Tokenize(&context, request, &response).ok() && response.results(0).has_value());
  };
  CompareLatency("closed", empty, tokenize);
  if (is_latency_only) return;

  // Before the stalled streams swell this process, and so shrink its own cache.
  const auto local =
      Pipeline::Create(Snapshot::Load(ReadConfig(folder + "/riffle.yaml").value()).value(), "")
          .value();
  std::atomic<bool> is_warm = false;
  local->Warm([&] { is_warm = true; });
  while (!is_warm) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  MeasureBatches(client, pid, *local);
  MeasureStreams("unix:" + folder + "/streams.sock", *local);

  PrintThreads("threads/before", pid);
  CompareLatency("paced", empty, tokenize, std::chrono::microseconds(500));
  WithColdScans(client, [&] { CompareLatency("cold", empty, tokenize); });
  WithStalledStreams(address, [&] {
    CompareLatency("stalled", empty, tokenize);
    PrintThreads("threads/stalled", pid);
  });
  for (const bool merge : {false, true}) MeasureCallers(address, merge);
}

}  // namespace
}  // namespace riffle::server

int main(int argc, char** argv) {
  CHECK_GE(argc, 3);
  riffle::server::Run(argv[1], std::stoi(argv[2]), argc > 3);
}
