#ifndef RIFFLE_SERVER_PIPELINE_PIPELINE_H_
#define RIFFLE_SERVER_PIPELINE_PIPELINE_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/cache/cache_manager.h"
#include "server/config/snapshot.h"
#include "server/pipeline/call.h"
#include "server/pipeline/open_streams.h"
#include "server/pipeline/prf_keys.h"
#include "server/pipeline/quotas.h"
#include "server/pipeline/worker_pool.h"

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

  struct Options {
    // Holds a number of bytes, and is read again and again. It may be empty.
    std::string memory_limit_file;
    // For a job that waits on its total time, not on each call's. Builds then do
    // not yield to calls, which would starve them and so stay slow.
    bool favours_throughput = false;
  };

  static absl::StatusOr<std::unique_ptr<Pipeline>> Create(Snapshot::Pointer snapshot,
                                                          const Options& options);

  // AddObserver must come before any call, and `observer` must outlive them all.
  void AddObserver(Observer& observer) { observers_.push_back(&observer); }

  Snapshot::Pointer snapshot() const { return snapshot_.Get(); }
  // SetSnapshot takes effect for requests that start later.
  void SetSnapshot(Snapshot::Pointer snapshot) { snapshot_.Set(std::move(snapshot)); }

  // Warm builds the snapshot's warm caches in the background, then calls `on_warm`.
  void Warm(std::function<void()> on_warm);
  // TrimKeys wipes expanded keys that are disabled or over budget. Call it on a timer.
  void TrimKeys() { prf_keys_.Trim(snapshot()->keyring); }

  CacheManager& caches() { return caches_; }
  OpenStreams& streams() { return streams_; }

  // Start and Continue each lead to one OnStepDone, perhaps on another thread.
  void Start(Call& call, Handler handler);
  // Continue runs a server stream's job again, under the latest snapshot.
  void Continue(Call& call);

  // Admit identifies the caller, and checks that it may use the method at all.
  // Start and Continue do so themselves.
  absl::Status Admit(Call& call);
  // Report tells the observers that a call has ended, unless they know.
  void Report(Call& call, const absl::Status& status);

 private:
  friend class Call;

  Pipeline(Snapshot::Pointer snapshot, CacheManager::Options cache_options, size_t cpus);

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
  OpenStreams streams_;
  WorkerPool bulk_pool_;
  WorkerPool cold_pool_;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_PIPELINE_PIPELINE_H_
