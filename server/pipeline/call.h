#ifndef RIFFLE_SERVER_PIPELINE_CALL_H_
#define RIFFLE_SERVER_PIPELINE_CALL_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "core/cache/cache_store.h"
#include "core/token/allowance.h"
#include "server/config/snapshot.h"
#include "server/pipeline/call_record.h"
#include "server/pipeline/quotas.h"
#include "server/pipeline/worker_pool.h"

namespace riffle::v1 {
class ItemError;
}  // namespace riffle::v1

namespace riffle::server {

class Pipeline;
class PrfKeys;

// The work that fills a response. It may stop for want of effort, and is then run
// again on another thread. In a server stream it is run once for each response.
using Job = absl::AnyInvocable<absl::Status(Allowance& allowance)>;

// What the pipeline needs of an RPC.
class Transport {
 public:
  virtual const Identity& identity() const = 0;
  // Fails once the caller has gone or the deadline has passed.
  virtual absl::Status CheckWanted() = 0;
  // The response is ready, or else the call failed. It may destroy the Call.
  virtual void OnStepDone(const absl::Status& status) = 0;

 protected:
  ~Transport() = default;
};

// One request on its way through the pipeline, and what its handler may use. One
// thread at a time works on it.
class Call final : private WorkerPool::Task {
 public:
  Call(Pipeline& pipeline, Transport& transport, MethodId method);

  // Both last until the next response of a server stream.
  const Snapshot& snapshot() const { return *snapshot_; }
  const Caller& caller() const { return *caller_; }

  CacheStore& caches() const;
  PrfKeys& prf_keys() const;

  // Authorize fails with PermissionDenied unless the caller may do `operation` to
  // the profile or key called `name`. It does not tell whether that exists.
  absl::Status Authorize(Operation operation, std::string_view name);
  // Deny records a refusal, and returns the error for it.
  absl::Status Deny(Operation operation, std::string_view name);

  // UseKey authorizes `operation`, and returns a master key whose state allows
  // `direction`. An empty name and version 0 mean the defaults.
  absl::StatusOr<const KeyVersion*> UseKey(Operation operation, std::string_view name,
                                           uint32_t version, Direction direction);

  // AdmitBatch checks a batch against the limits and the caller's quota, and
  // reserves memory for it until the call ends.
  absl::Status AdmitBatch(size_t values, size_t bytes);
  // Charge takes from the caller's quota alone.
  absl::Status Charge(uint64_t values, uint64_t bytes);
  absl::Status Reserve(size_t bytes);
  void ReleaseMemory();

  // UsageOf returns the record's entry for these, and adds it if it is new. The
  // reference lasts until the next one is added.
  Usage& UsageOf(Operation operation, const Profile* profile, const KeyVersion* key,
                 std::string_view engine);
  // FailItem writes and counts the error of item `index`.
  void FailItem(size_t index, const ValueError& error, v1::ItemError& out);
  CallRecord& record() { return record_; }

  // A server stream's job says whether another response follows this one.
  void set_has_more(bool has_more) { has_more_ = has_more; }
  bool has_more() const { return has_more_; }

 private:
  friend class Pipeline;

  bool IsAbandoned() override { return !transport_.CheckWanted().ok(); }
  void Run() override;

  Pipeline& pipeline_;
  Transport& transport_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Snapshot::Pointer snapshot_;
  const Caller* caller_ = nullptr;
  CallRecord record_;
  MemoryAccount::Reservation memory_;
  size_t memory_bytes_ = 0;
  // For the response that is being made.
  Quotas::Amount charged_;
  // The latest that UseKey returned, for the record of a refusal.
  const KeyVersion* key_ = nullptr;
  Effort effort_ = Effort::kQuick;
  bool has_more_ = false;
  bool is_reported_ = false;
  // Last, since it may refer to all the rest.
  Job job_;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_PIPELINE_CALL_H_
