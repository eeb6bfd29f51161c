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
  return std::unique_ptr<Pipeline>(new Pipeline(std::move(snapshot), std::move(caches), cpus));
}

Pipeline::Pipeline(Snapshot::Pointer snapshot, CacheManager::Options cache_options, size_t cpus)
    : snapshot_(std::move(snapshot)),
      limits_(snapshot_.Get()->settings.limits),
      caches_(std::move(cache_options)),
      prf_keys_(caches_.store().account()),
      streams_(limits_.max_streams),
      bulk_pool_(cpus, limits_.max_queue, [] {}),
      // Under a CPU quota, low priority is not enough: scans would use it all up.
      cold_pool_((cpus + 1) / 2, limits_.max_queue, LowerThreadPriority) {}

void Pipeline::Warm(std::function<void()> on_warm) {
  const Snapshot::Pointer current = snapshot();
  CacheManager::Keys keys = {{current, &current->keyring}, {}, std::move(on_warm)};
  for (const Profile& profile : current->profiles) {
    std::ranges::move(profile.WarmCaches(), std::back_inserter(keys.warm));
  }
  caches_.SetKeys(std::move(keys));
}

absl::Status Pipeline::Admit(Call& call) {
  Snapshot::Pointer latest = snapshot();
  if (latest == call.snapshot_) return absl::OkStatus();
  call.snapshot_ = std::move(latest);
  RIFFLE_ASSIGN_OR_RETURN(call.caller_,
                          call.snapshot_->policy.Identify(call.transport_.identity()));
  call.record_.caller = call.caller_->name;
  if (!call.caller_->May(call.record_.method->operations)) {
    call.record_.usages.push_back(
        {.operation = call.record_.method->operations.first(), .is_denied = true});
    return absl::PermissionDeniedError(absl::StrCat(
        "caller ", call.caller_->name, " has no grant that allows ", call.record_.method->name));
  }
  for (const Observer* observer : observers_) RIFFLE_RETURN_IF_ERROR(observer->CheckReady());
  return absl::OkStatus();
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

void Pipeline::Start(Call& call, Handler handler) {
  const absl::Status admitted = Admit(call);
  absl::StatusOr<Job> job = admitted.ok() ? handler(call) : admitted;
  if (!job.ok()) return Finish(call, job.status());
  call.job_ = *std::move(job);
  Step(call);
}

void Pipeline::Continue(Call& call) {
  const absl::Status status = streams_.is_draining() ? ServerIsStopping() : Admit(call);
  if (!status.ok()) return Finish(call, status);
  call.effort_ = Effort::kQuick;
  call.charged_ = {};
  Step(call);
}

void Pipeline::Step(Call& call) {
  const auto check_wanted = [&] { return call.transport_.CheckWanted(); };
  Allowance allowance(call.effort_, check_wanted);
  absl::Status status = call.effort_ == Effort::kQuick ? absl::OkStatus() : check_wanted();
  if (status.ok()) status = call.job_(allowance);
  if (!allowance.needed().has_value()) return Finish(call, status);
  call.effort_ = *allowance.needed();
  const bool is_cold = call.effort_ == Effort::kCold;
  if ((is_cold ? cold_pool_ : bulk_pool_).TrySubmit(call)) return;
  Finish(call, absl::ResourceExhaustedError(absl::StrCat("the queue of ", limits_.max_queue,
                                                         is_cold ? " uncached" : " large",
                                                         " calls is full (max_queue); try again")));
}

void Pipeline::Finish(Call& call, const absl::Status& status) {
  if (call.record_.latency.count() == 0) {
    call.record_.latency = std::chrono::steady_clock::now() - call.start_;
  }
  if (!status.ok() || !call.has_more_) Report(call, status);
  call.transport_.OnStepDone(status);
}

void Pipeline::Report(Call& call, const absl::Status& status) {
  if (std::exchange(call.is_reported_, true)) return;
  call.record_.status = status;
  for (Observer* observer : observers_) observer->Observe(call.record_);
}

}  // namespace riffle::server
