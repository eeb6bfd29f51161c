#ifndef RIFFLE_SERVER_SERVICE_PIPELINE_H_
#define RIFFLE_SERVER_SERVICE_PIPELINE_H_

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/cache/cache_manager.h"
#include "server/config/snapshot.h"
#include "server/service/call.h"
#include "server/service/prf_keys.h"
#include "server/service/quotas.h"
#include "server/service/worker_pool.h"

namespace riffle::server {

// The path that every RPC takes, and the state that they share:
//
//   identify -> authorize -> limits -> handler -> job -> observers
//
// A job starts on the RPC's thread. If it proves costly it moves to the bulk pool,
// or to the cold pool, whose threads yield to all others. Thread-safe. It must
// outlive its calls.
class Pipeline {
 public:
  using Handler = absl::FunctionRef<absl::StatusOr<Job>(Call& call)>;
  // Counts a stream against the limit while it lives.
  using StreamPermit = std::shared_ptr<const void>;

  // `memory_limit_file` holds a number of bytes, and is read again and again. It
  // may be empty.
  static absl::StatusOr<std::unique_ptr<Pipeline>> Create(Snapshot::Pointer snapshot,
                                                          const std::string& memory_limit_file);

  // AddObserver must come before any call, and `observer` must outlive them all.
  void AddObserver(Observer& observer) { observers_.push_back(&observer); }

  Snapshot::Pointer snapshot() const { return snapshot_.Get(); }
  // SetSnapshot takes effect for requests that start later.
  void SetSnapshot(Snapshot::Pointer snapshot) { snapshot_.Set(std::move(snapshot)); }

  // Warm builds the snapshot's warm caches in the background, then calls `on_warm`.
  void Warm(std::function<void()> on_warm);
  // TrimKeys wipes expanded keys that are disabled or over budget. Call it on a timer.
  void TrimKeys() { prf_keys_.Trim(snapshot()->keyring); }
  // EndStreams makes each server stream fail before its next response.
  void EndStreams() { are_streams_ending_ = true; }

  CacheManager& caches() { return caches_; }

  // Start and Continue each lead to one OnStepDone, perhaps on another thread.
  void Start(Call& call, Handler handler);
  // Continue runs a server stream's job again, under the latest snapshot.
  void Continue(Call& call);

  // OpenStream checks the caller, and the limit on streams.
  absl::StatusOr<StreamPermit> OpenStream(Call& call);
  // Report tells the observers that a call has ended, unless they know.
  void Report(Call& call, const absl::Status& status);

 private:
  friend class Call;

  Pipeline(Snapshot::Pointer snapshot, CacheManager::Options cache_options, size_t cpus);

  absl::Status Admit(Call& call);
  absl::StatusOr<MemoryAccount::Reservation> ReserveMemory(size_t bytes);
  void Step(Call& call);
  void Finish(Call& call, const absl::Status& status);

  CurrentSnapshot snapshot_;
  const Limits limits_;
  std::vector<Observer*> observers_;
  CacheManager caches_;
  PrfKeys prf_keys_;
  Quotas quotas_;
  MemoryAccount request_memory_;
  std::atomic<size_t> streams_ = 0;
  std::atomic<bool> are_streams_ending_ = false;
  WorkerPool bulk_pool_;
  WorkerPool cold_pool_;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_SERVICE_PIPELINE_H_
