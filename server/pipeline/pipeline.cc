#include "server/pipeline/pipeline.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/file.h"
#include "core/base/status_macros.h"

namespace riffle::server {
namespace {

// What the process holds with no caches and no calls, and some to spare.
constexpr size_t kBaseBytes = 40 << 20;
// An RPC that has waited this long for a request does not hold up a shutdown.
constexpr auto kIdleAfter = std::chrono::seconds(2);
// Smaller calls finish on the thread that read them, and are never refused for memory.
constexpr size_t kUncountedBytes = 32 << 10;

absl::StatusOr<uint64_t> ReadLimitFile(const std::string& path) {
  RIFFLE_ASSIGN_OR_RETURN(const std::string text, ReadSmallFile(path, 100));
  const absl::StatusOr<uint64_t> limit = ParseSize(text);
  if (limit.value_or(0) > 0) return *limit;
  return absl::InvalidArgumentError(path + " does not hold a positive number of bytes");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Pipeline>> Pipeline::Create(Snapshot::Pointer snapshot,
                                                           const Options& options) {
  const Settings& settings = snapshot->settings;
  CacheManager::Options caches = {.system = SystemLimits(),
                                  .memory_cap = settings.cache.memory_cap,
                                  .share = settings.cache.share,
                                  .folder = settings.cache.folder,
                                  .folder_cap = settings.cache.folder_cap,
                                  .builds_yield = !options.favours_throughput};
  if (!options.memory_limit_file.empty()) {
    caches.read_limit_file = [path = options.memory_limit_file] { return ReadLimitFile(path); };
    RIFFLE_RETURN_IF_ERROR(caches.read_limit_file().status());
  }
  const size_t cpus = settings.limits.threads > 0 ? settings.limits.threads : caches.system.Cpus();
  return std::unique_ptr<Pipeline>(
      new Pipeline(std::move(snapshot), options.clock, std::move(caches), cpus));
}

Pipeline::Pipeline(Snapshot::Pointer snapshot, TimeSource clock,
                   CacheManager::Options cache_options, size_t cpus)
    : snapshot_(snapshot),
      clock_(std::move(clock)),
      limits_(snapshot->settings.limits),
      cpus_(cpus),
      caches_(std::move(cache_options)),
      prf_keys_(caches_.store().account()),
      bulk_pool_(cpus, limits_.max_queue, [] {}),
      // Under a CPU quota, low priority is not enough: scans would use it all up.
      cold_pool_((cpus + 1) / 2, limits_.max_queue, LowerThreadPriority) {
  streams_.set_budget(limits_.max_streams);
  public_streams_.set_budget(limits_.max_streams);
}

Snapshot::Pointer Pipeline::snapshot() const {
  const MutexLock lock(mutex_);
  return snapshot_;
}

void Pipeline::SetSnapshot(Snapshot::Pointer snapshot) {
  const MutexLock lock(mutex_);
  snapshot_.swap(snapshot);
}

void Pipeline::Warm(std::function<void()> on_warm) {
  const Snapshot::Pointer current = snapshot();
  CacheManager::Keys keys = {{current, &current->keyring}, {}, std::move(on_warm)};
  for (const Profile& profile : current->profiles) {
    std::ranges::move(profile.WarmCaches(), std::back_inserter(keys.warm));
  }
  caches_.SetKeys(std::move(keys));
}

bool Pipeline::Advance(Phase phase) {
  {
    const MutexLock lock(mutex_);
    if (phase <= phase_) return false;
    phase_ = phase;
  }
  ResumeParked();
  return true;
}

void Pipeline::Tick() {
  prf_keys_.Trim(snapshot()->keyring);
  ResumeParked();
  if (phase_ == Phase::kDraining) intake_.RefuseOlder(Now() - kIdleAfter, ServerIsStopping());
}

void Pipeline::Park(Phase seen, std::function<void()> resume) {
  {
    const MutexLock lock(mutex_);
    parked_.push_back(std::move(resume));
    if (phase_ == seen) return;
  }
  ResumeParked();
}

void Pipeline::ResumeParked() {
  std::vector<std::function<void()>> parked;
  {
    const MutexLock lock(mutex_);
    parked.swap(parked_);
  }
  for (const std::function<void()>& resume : parked) resume();
}

absl::StatusOr<MemoryAccount::Reservation> Pipeline::OpenStream(const Method& method) {
  MemoryAccount::Reservation permit = (method.is_public() ? public_streams_ : streams_).Reserve(1);
  if (permit != nullptr) return permit;
  return absl::ResourceExhaustedError(
      absl::StrCat("the limit of ", limits_.max_streams, " open streams is reached (max_streams)"));
}

absl::StatusOr<MemoryAccount::Reservation> Pipeline::ReserveMemory(size_t bytes) {
  if (bytes <= kUncountedBytes) return nullptr;
  // Most of the half that caches leave by default.
  const size_t limit = caches_.memory_limit();
  const size_t budget = std::max(limit / 5, (limit - std::min(limit, kBaseBytes)) * 2 / 5);
  if (bytes > budget) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the request needs about ", bytes >> 20, " MiB, and the memory limit of ", limit >> 20,
        " MiB leaves ", budget >> 20, " MiB for requests; send less at a time"));
  }
  request_memory_.set_budget(budget);
  MemoryAccount::Reservation memory = request_memory_.Reserve(bytes);
  if (memory != nullptr) return memory;
  return absl::ResourceExhaustedError(
      "requests in progress hold all the memory for them; try again");
}

absl::Status Pipeline::Submit(WorkerPool::Task& task, Effort effort) {
  const bool is_cold = effort == Effort::kCold;
  if ((is_cold ? cold_pool_ : bulk_pool_).TrySubmit(task)) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat("the queue of ", limits_.max_queue,
                                                   is_cold ? " uncached" : " large",
                                                   " calls is full (max_queue); try again"));
}

}  // namespace riffle::server
