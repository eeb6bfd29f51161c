#include "server/pipeline/exchange.h"

#include <atomic>
#include <chrono>
#include <deque>
#include <future>
#include <latch>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/testing/testing.h"
#include "google/protobuf/wrappers.pb.h"
#include "server/config/config_file.h"

namespace riffle::server {
namespace {

using namespace std::chrono_literals;
using Code = absl::StatusCode;
using Kind = Method::Kind;
using Text = google::protobuf::StringValue;
using testing::ElementsAre;
using testing::IsEmpty;

// Each test sets what its one handler does.
std::function<absl::StatusOr<Job>(Call&, const Text&, Text&)> behaviour;
absl::StatusOr<Job> Handle(Call& call, const Text& request, Text& response) {
  return behaviour(call, request, response);
}

// Plays the client of one RPC. Its listener says which caller it is.
class Peer final : private Transport {
 public:
  Peer(Pipeline& pipeline, const Method& method, std::string_view listener)
      : identity_{listener}, method_(method), exchange_(pipeline, *this, method_) {
    exchange_.Start();
  }

  Peer& Send(std::string text) {
    EXPECT_TRUE(is_reading.exchange(false));
    request_ = std::move(text);
    exchange_.OnRead(request_.size());
    return *this;
  }
  void Close() { exchange_.OnRead(std::nullopt); }
  void Receive(bool is_sent = true) { exchange_.OnWritten(is_sent); }

  bool has_ended() const { return end_.wait_for(0s) == std::future_status::ready; }
  absl::Status Wait() const { return end_.get(); }

  std::atomic<bool> is_reading = false;
  std::atomic<bool> is_cancelled = false;
  bool was_parsed = false;
  bool was_discarded = false;
  std::vector<std::string> responses;

 private:
  const Identity& identity() const override { return identity_; }
  absl::Status CheckWanted() override {
    return is_cancelled ? absl::CancelledError("gone") : absl::OkStatus();
  }
  void Cancel() override { is_cancelled = true; }
  void Discard() override { was_discarded = true; }
  void Read() override { is_reading = true; }
  absl::Status Parse(Call& /*call*/, google::protobuf::Message& request) override {
    was_parsed = true;
    static_cast<Text&>(request).set_value(request_);
    return absl::OkStatus();
  }
  size_t Stage(const google::protobuf::Message& response) override {
    return responses.emplace_back(static_cast<const Text&>(response).value()).size();
  }
  void Write() override {}
  void Finish(const absl::Status& status) override {
    std::promise<absl::Status>(std::move(promise_)).set_value(status);
  }

  const Identity identity_;
  const Method method_;
  std::string request_;
  std::promise<absl::Status> promise_;
  std::shared_future<absl::Status> end_ = promise_.get_future();
  Exchange exchange_;
};

class ExchangeTest : public testing::Test, private Observer {
 protected:
  ExchangeTest() {
    behaviour = [](Call& call, const Text& request, Text& response) -> absl::StatusOr<Job> {
      RIFFLE_RETURN_IF_ERROR(call.AdmitBatch(request.value().size(), 0));
      response = request;
      return nullptr;
    };
    folder_.Write("keyring", R"(
format: 1
keys: [{name: default, versions: [{version: 1, secret: AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=}]}])");
    pipeline =
        Pipeline::Create(Load("random"), {.clock = [this] { return Time(now.load()); }}).value();
    pipeline->AddObserver(*this);
  }

  // Callers a and b have `operation`, and "metered" has a quota too.
  Snapshot::Pointer Load(std::string_view operation) {
    const std::string grants = absl::StrCat("grants: [{operations: [", operation, "]}]");
    const std::string path = folder_.Write(
        "config",
        absl::StrCat("keyring: keyring\ncache: {memory_cap: 16GiB}\n",
                     "limits: {threads: 1, max_queue: 2, max_streams: 2, max_batch: 100}\n",
                     "listeners: [{name: a, address: ':0', allow_plaintext: true},",
                     "{name: b, address: 'unix:b'}, {name: metered, address: 'unix:m'}]\n",
                     "callers: [{name: a, listeners: [a], ", grants,
                     "}, {name: b, listeners: [b], ", grants,
                     "}, {name: metered, listeners: [metered], ", grants,
                     ", quota: {values_per_second: 2, burst_seconds: 5}}]"));
    return Snapshot::Load(ReadConfig(path).value()).value();
  }

  Peer& Open(Kind kind = Kind::kUnary, std::string_view listener = "a",
             OperationSet operations = {Operation::kRandom}) {
    return peers_.emplace_back(
        *pipeline, Method{"S/M", operations, 10, kind, AnyHandler::Of<Handle>()}, listener);
  }
  absl::Status CallAs(std::string_view listener, size_t values) {
    return Open(Kind::kUnary, listener).Send(std::string(values, 'x')).Wait();
  }

  static void StreamForEver() {
    behaviour = [](Call& call, const Text&, Text&) -> Job {
      call.set_next(Call::Next::kMore);
      return [](Allowance&) { return absl::OkStatus(); };
    };
  }
  // Each job needs the cold pool, and stays there until it is cancelled.
  void WorkForEver() {
    behaviour = [this](Call&, const Text&, Text&) -> Job {
      return [this](Allowance& allowance) {
        RIFFLE_RETURN_IF_ERROR(allowance.Spend(1e9));
        ++jobs_begun;
        jobs_begun.notify_all();
        for (;; std::this_thread::yield()) RIFFLE_RETURN_IF_ERROR(allowance.cancel()());
      };
    };
  }

  void Pass(std::chrono::nanoseconds time) { now = now.load() + time; }
  std::vector<std::string> Records() {
    const MutexLock lock(mutex_);
    return records_;
  }

  std::atomic<std::chrono::nanoseconds> now{1h};
  std::atomic<int> jobs_begun = 0;
  absl::Status observer_status;
  std::unique_ptr<Pipeline> pipeline;

 private:
  absl::Status CheckReady() const override { return observer_status; }
  void Observe(const CallRecord& record) override {
    const MutexLock lock(mutex_);
    records_.push_back(absl::StrCat(record.caller, record.is_admitted ? " in " : " out ",
                                    absl::StatusCodeToString(record.status.code())));
  }

  TempFolder folder_;
  Mutex mutex_;
  std::vector<std::string> records_ ABSL_GUARDED_BY(mutex_);
  std::deque<Peer> peers_;
};

TEST_F(ExchangeTest, AnswersAndRecordsOnce) {
  Peer& peer = Open().Send("hello");
  EXPECT_OK(peer.Wait());
  EXPECT_THAT(peer.responses, ElementsAre("hello"));
  EXPECT_THAT(Records(), ElementsAre("a in OK"));
}

TEST_F(ExchangeTest, ReadsNothingFromACallThatIsNotAdmitted) {
  for (const Kind kind : {Kind::kUnary, Kind::kServerStream, Kind::kEachRequest}) {
    observer_status = absl::OkStatus();
    const Peer& stranger = Open(kind, "other");
    const Peer& denied = Open(kind, "a", {Operation::kAdmin});
    observer_status = absl::UnavailableError("no audit");
    const Peer& unrecorded = Open(kind);
    ASSERT_FALSE(stranger.is_reading || denied.is_reading || unrecorded.is_reading);
    EXPECT_THAT(stranger.Wait(), StatusIs(Code::kUnauthenticated));
    EXPECT_THAT(denied.Wait(), StatusIs(Code::kPermissionDenied));
    EXPECT_THAT(unrecorded.Wait(), StatusIs(Code::kUnavailable));
  }
  EXPECT_EQ(pipeline->memory().used(), 0);
  EXPECT_EQ(Records().size(), 9);
  EXPECT_EQ(Records()[1], "a out PERMISSION_DENIED");
}

TEST_F(ExchangeTest, APublicMethodNeedsNoCallerAndLeavesNoRecord) {
  behaviour = [](Call&, const Text&, Text&) -> Job { return nullptr; };
  observer_status = absl::UnavailableError("no audit");
  EXPECT_OK(Open(Kind::kUnary, "other", {}).Send("").Wait());
  EXPECT_THAT(Open(Kind::kUnary, "other", {}).Send(std::string(4097, 'x')).Wait(),
              StatusIs(Code::kInvalidArgument, "4096"));
  EXPECT_THAT(Records(), IsEmpty());
}

TEST_F(ExchangeTest, ANewProbeIsNeverRefusedAndCancelsTheOldest) {
  behaviour = [](Call&, const Text&, Text&) -> Job { return nullptr; };
  std::vector<Peer*> probes(Probes::kMost + 1);
  for (Peer*& probe : probes) probe = &Open(Kind::kUnary, "other", {});
  EXPECT_TRUE(probes[0]->is_cancelled && !probes[1]->is_cancelled);
  EXPECT_EQ(pipeline->memory().used(), 0);
  EXPECT_OK(probes.back()->Send("").Wait());
  pipeline->intake().Refuse({Intake::Kind::kPublic}, Intake::Whose::kEveryones, 0s,
                            absl::ResourceExhaustedError("no memory"));
  EXPECT_OK(probes[1]->Wait());
  EXPECT_EQ(probes[1]->responses.size(), 1);
}

TEST_F(ExchangeTest, ACallerWithManyRpcsDoesItsWorkInAPool) {
  std::thread::id worker;
  behaviour = [&](Call&, const Text&, Text&) -> Job {
    return [&](Allowance& allowance) {
      worker = std::this_thread::get_id();
      return allowance.Spend(100e3);
    };
  };
  for (int i = 0; i < 4; ++i) Open();
  EXPECT_OK(CallAs("b", 1));
  EXPECT_EQ(worker, std::this_thread::get_id());
  EXPECT_OK(CallAs("a", 1));
  EXPECT_NE(worker, std::this_thread::get_id());
}

TEST_F(ExchangeTest, AJobTooShortToPollIsNotRunOnceItsCallerHasGone) {
  Peer* peer = nullptr;
  behaviour = [&](Call&, const Text&, Text&) -> Job {
    return [&](Allowance& allowance) {
      ++jobs_begun;
      peer->is_cancelled = true;
      return allowance.Spend(100e3);
    };
  };
  // So that it must move to a pool.
  for (int i = 0; i < 5; ++i) peer = &Open();
  EXPECT_THAT(peer->Send("").Wait(), StatusIs(Code::kCancelled));
  EXPECT_EQ(jobs_begun, 1);
}

TEST_F(ExchangeTest, ACallThatFindsNoRoomCostsNoQuota) {
  behaviour = [](Call& call, const Text& request, Text&) -> absl::StatusOr<Job> {
    RIFFLE_RETURN_IF_ERROR(call.Charge(10, 0));
    RIFFLE_RETURN_IF_ERROR(call.Reserve(request.value().size() << 40));
    return nullptr;
  };
  EXPECT_THAT(CallAs("metered", 1), StatusIs(Code::kInvalidArgument, "memory limit"));
  EXPECT_OK(CallAs("metered", 0));
  EXPECT_THAT(CallAs("metered", 0), StatusIs(Code::kResourceExhausted, "quota"));
}

TEST_F(ExchangeTest, ARightWithdrawnWhileTheRequestArrivesIsGone) {
  Peer& peer = Open();
  pipeline->SetSnapshot(Load("admin"));
  EXPECT_THAT(peer.Send("x").Wait(), StatusIs(Code::kPermissionDenied));
  EXPECT_TRUE(peer.was_discarded && !peer.was_parsed);
}

TEST_F(ExchangeTest, AReloadReachesAStalledStreamWhichKeepsNoOldSnapshot) {
  StreamForEver();
  const std::weak_ptr<const Snapshot> first = pipeline->snapshot();
  Peer& stream = Open(Kind::kServerStream).Send("");
  stream.Receive();
  pipeline->SetSnapshot(Load("admin"));
  EXPECT_TRUE(first.expired());
  stream.Receive();
  ASSERT_TRUE(stream.has_ended());
  EXPECT_THAT(stream.Wait(), StatusIs(Code::kPermissionDenied));
  EXPECT_EQ(stream.responses.size(), 2);
}

TEST_F(ExchangeTest, AQuotaRefillsWithTimeAndNotWithAReload) {
  EXPECT_THAT(CallAs("metered", 11), StatusIs(Code::kResourceExhausted, "burst_seconds"));
  EXPECT_OK(CallAs("metered", 10));
  pipeline->SetSnapshot(Load("random"));
  EXPECT_THAT(CallAs("metered", 1), StatusIs(Code::kResourceExhausted, "over its quota"));
  EXPECT_OK(CallAs("a", 100));
  Pass(1s);
  // A refusal takes nothing.
  EXPECT_THAT(CallAs("metered", 3), StatusIs(Code::kResourceExhausted));
  EXPECT_OK(CallAs("metered", 2));
  Pass(1h);
  EXPECT_OK(CallAs("metered", 10));
  EXPECT_THAT(CallAs("metered", 1), StatusIs(Code::kResourceExhausted));
  EXPECT_THAT(CallAs("a", 101), StatusIs(Code::kInvalidArgument, "max_batch"));
}

TEST_F(ExchangeTest, AStreamIsHeldToItsBurstForEachResponseAndNotForAll) {
  behaviour = [](Call& call, const Text&, Text&) -> Job {
    call.set_next(Call::Next::kMore);
    return [&call](Allowance&) { return call.Charge(6, 0); };
  };
  Peer& stream = Open(Kind::kServerStream, "metered").Send("");
  Pass(3s);
  stream.Receive();
  ASSERT_FALSE(stream.has_ended());
  stream.Receive();
  ASSERT_TRUE(stream.has_ended());
  EXPECT_THAT(stream.Wait(), StatusIs(Code::kResourceExhausted, "over its quota"));
}

TEST_F(ExchangeTest, StreamsAreCountedApartFromPublicOnes) {
  Open(Kind::kEachRequest);
  Open(Kind::kServerStream);
  const Peer& third = Open(Kind::kEachRequest, "b");
  ASSERT_TRUE(third.has_ended());
  EXPECT_THAT(third.Wait(), StatusIs(Code::kResourceExhausted, "max_streams"));
  EXPECT_TRUE(Open(Kind::kServerStream, "other", {}).is_reading);
  EXPECT_OK(CallAs("a", 1));
}

TEST_F(ExchangeTest, AReplyCountsUntilItIsSent) {
  behaviour = [](Call& call, const Text&, Text& response) -> absl::StatusOr<Job> {
    RIFFLE_RETURN_IF_ERROR(call.Reserve(3 << 20));
    response.set_value(std::string(1 << 20, 'x'));
    return nullptr;
  };
  Peer& stream = Open(Kind::kEachRequest).Send("");
  EXPECT_EQ(pipeline->memory().used(), kRpcBytes + (1 << 20));
  EXPECT_FALSE(stream.is_reading);
  stream.Receive();
  EXPECT_EQ(pipeline->memory().used(), kRpcBytes);
  stream.Close();
  EXPECT_OK(stream.Wait());
}

TEST_F(ExchangeTest, ALargeRequestIsCountedAndParsedInAPool) {
  std::thread::id parser;
  size_t counted = 0;
  behaviour = [&](Call&, const Text&, Text&) -> Job {
    parser = std::this_thread::get_id();
    counted = pipeline->memory().used();
    return nullptr;
  };
  EXPECT_OK(CallAs("a", 1'000'000));
  EXPECT_NE(parser, std::this_thread::get_id());
  EXPECT_EQ(counted, kRpcBytes + 1'000'000);
  EXPECT_OK(CallAs("a", 100));
  EXPECT_EQ(parser, std::this_thread::get_id());
}

TEST_F(ExchangeTest, CancellingStopsAJobAndDropsOneThatIsQueued) {
  WorkForEver();
  Peer& running = Open().Send("");
  jobs_begun.wait(0);
  Peer& queued = Open().Send("");
  Peer& abandoned = Open().Send("");
  const Peer& refused = Open().Send("");
  ASSERT_TRUE(refused.has_ended());
  EXPECT_THAT(refused.Wait(), StatusIs(Code::kResourceExhausted, "max_queue"));
  abandoned.is_cancelled = true;
  Peer& last = Open().Send("");
  ASSERT_TRUE(abandoned.has_ended());
  for (Peer* peer : {&abandoned, &queued, &last, &running}) peer->is_cancelled = true;
  for (Peer* peer : {&abandoned, &queued, &last, &running}) {
    EXPECT_THAT(peer->Wait(), StatusIs(Code::kCancelled));
  }
  EXPECT_EQ(jobs_begun, 1);
  EXPECT_EQ(Records().size(), 5);
}

TEST_F(ExchangeTest, AnEndlessJobGivesWayToAnotherCaller) {
  WorkForEver();
  Peer& first = Open().Send("");
  jobs_begun.wait(0);
  Peer& second = Open(Kind::kUnary, "b").Send("");
  Pass(10ms);
  jobs_begun.wait(1);
  first.is_cancelled = second.is_cancelled = true;
  EXPECT_THAT(first.Wait(), StatusIs(Code::kCancelled));
  EXPECT_THAT(second.Wait(), StatusIs(Code::kCancelled));
}

TEST_F(ExchangeTest, AReaderThatGoesEndsItsStream) {
  StreamForEver();
  Peer& stream = Open(Kind::kServerStream).Send("");
  stream.Receive(/*is_sent=*/false);
  EXPECT_TRUE(stream.has_ended());
  EXPECT_THAT(Records(), ElementsAre("a in CANCELLED"));
}

TEST_F(ExchangeTest, DrainingEndsAServerStreamBeforeItsNextResponse) {
  StreamForEver();
  Peer& stream = Open(Kind::kServerStream).Send("");
  pipeline->Advance(Phase::kStopping);
  stream.Receive();
  ASSERT_FALSE(stream.has_ended());
  pipeline->Advance(Phase::kDraining);
  EXPECT_FALSE(pipeline->Advance(Phase::kServing));
  stream.Receive();
  ASSERT_TRUE(stream.has_ended());
  EXPECT_EQ(stream.Wait(), ServerIsStopping());
}

TEST_F(ExchangeTest, DrainingEndsOnlyTheStreamsThatAreIdle) {
  Peer& idle = Open(Kind::kEachRequest);
  Peer& busy = Open(Kind::kEachRequest);
  const Peer& slow_call = Open();
  Pass(1h);
  pipeline->Tick();
  ASSERT_FALSE(idle.has_ended());
  pipeline->Advance(Phase::kDraining);
  busy.Send("x").Receive();
  Pass(1999ms);
  pipeline->Tick();
  ASSERT_TRUE(idle.has_ended());
  EXPECT_EQ(idle.Wait(), ServerIsStopping());
  ASSERT_FALSE(busy.has_ended());
  // A request that lost the race with the refusal is not served.
  EXPECT_FALSE(idle.Send("x").was_parsed);
  Pass(1ms);
  pipeline->Tick();
  EXPECT_TRUE(busy.has_ended() && !slow_call.has_ended());
  EXPECT_THAT(Records(), ElementsAre("a in OK"));
}

TEST_F(ExchangeTest, AParkedStreamWakesForEachPhaseAndEndsOnceCancelled) {
  std::vector<Phase> seen;
  behaviour = [&](Call& call, const Text&, Text&) -> Job {
    call.set_next(Call::Next::kWait);
    return [&](Allowance&) {
      seen.push_back(call.phase());
      return absl::OkStatus();
    };
  };
  Peer& watch = Open(Kind::kServerStream, "other", {}).Send("");
  pipeline->Advance(Phase::kServing);
  watch.is_cancelled = true;
  pipeline->Tick();
  EXPECT_THAT(seen, ElementsAre(Phase::kStarting, Phase::kServing));
  EXPECT_TRUE(watch.has_ended());
  EXPECT_THAT(watch.responses, IsEmpty());
}

// For ThreadSanitizer: requests race with reloads, and then with the refusals of a drain.
TEST_F(ExchangeTest, EachRpcEndsOnceWhateverComesFirst) {
  std::vector<Peer*> peers(Probes::kMost);
  for (Peer*& peer : peers) peer = &Open(Kind::kUnary, "other", {});
  behaviour = [](Call&, const Text&, Text&) -> Job {
    return [](Allowance& allowance) { return allowance.Spend(1e3, 1000); };
  };
  const Snapshot::Pointer next = Load("random");
  pipeline->Advance(Phase::kDraining);
  Pass(1h);
  std::latch halfway(20);
  const std::jthread stopper([&] {
    pipeline->SetSnapshot(next);
    halfway.wait();
    pipeline->Tick();
  });
  for (size_t i = 0; i < peers.size(); ++i) {
    peers[i]->Send("");
    if (i < 20) halfway.count_down();
  }
  for (const Peer* peer : peers) {
    const bool was_served = peer->Wait().ok();
    EXPECT_EQ(peer->responses.size(), was_served ? 1 : 0);
  }
}

}  // namespace
}  // namespace riffle::server
