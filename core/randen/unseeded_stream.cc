#include "core/randen/unseeded_stream.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/random.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <new>
#include <utility>

#include "absl/log/check.h"
#include "core/base/status_macros.h"
#include "core/keys/secret.h"

namespace riffle {
namespace {

constexpr size_t kOutputBytes = RandenPair::kOutputBytes;

absl::Status FillFromSystem(std::span<uint8_t> out) {
  while (!out.empty()) {
    const ssize_t count = getrandom(out.data(), out.size(), 0);
    if (count >= 0) {
      out = out.subspan(count);
    } else if (errno != EINTR) {
      return absl::ErrnoToStatus(errno, "the operating system gave no random bytes");
    }
  }
  return absl::OkStatus();
}

// Read at every refill, where steady_clock would cost as much as the AES rounds.
std::chrono::nanoseconds CoarseNow() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

std::atomic<uint64_t> UnseededStream::process_epoch_ = 1;

absl::StatusOr<UnseededStream> UnseededStream::Create(ReseedInterval interval) {
  RIFFLE_ASSIGN_OR_RETURN(const Randen randen, Randen::Create());
  // A fork is noticed in two ways. This handler misses a bare clone system call,
  // and some sandboxes decline MADV_WIPEONFORK.
  static const int kAtForkError = pthread_atfork(nullptr, nullptr, [] { ++process_epoch_; });
  if (kAtForkError != 0) return absl::ErrnoToStatus(kAtForkError, "cannot watch for forks");

  void* memory =
      mmap(nullptr, sizeof(Page), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return absl::ErrnoToStatus(errno, "cannot allocate a random stream");
  madvise(memory, sizeof(Page), MADV_WIPEONFORK);
  madvise(memory, sizeof(Page), MADV_DONTDUMP);
  UnseededStream stream(randen, new (memory) Page, interval);
  RIFFLE_RETURN_IF_ERROR(stream.Reseed());
  return stream;
}

void UnseededStream::Unmap::operator()(Page* page) const {
  Wipe(page, sizeof(Page));
  munmap(page, sizeof(Page));
}

void UnseededStream::Fill(std::span<uint8_t> out) {
  if (HasForked()) DropUnread();
  while (!out.empty()) {
    size_t done;
    if (unread_ == 0 && out.size() >= kOutputBytes) {
      done = Generate(out.size() / kOutputBytes, out.data()) * kOutputBytes;
      offered_ += done;
    } else {
      if (unread_ == 0) Refill();
      done = std::min(out.size(), unread_);
      std::memcpy(out.data(), Read(done), done);
    }
    out = out.subspan(done);
  }
}

// The states are themselves the latest output. Zeroing what was read would
// weaken them, so they move on, and their unread bytes are dropped.
void UnseededStream::ForgetOutput() {
  DropUnread();
  randen_.Generate(page_->keys, page_->states, 1, nullptr);
  generates_until_mix_ = 0;
}

absl::Status UnseededStream::Reseed() {
  // A child does not inherit the lock. Past RLIMIT_MEMLOCK, there is none.
  if (HasForked()) mlock(page_.get(), sizeof(Page));
  RIFFLE_RETURN_IF_ERROR(FillFromSystem(page_->keys.bytes));
  RIFFLE_RETURN_IF_ERROR(FillFromSystem(page_->states.bytes));
  page_->process_epoch = process_epoch_;
  generates_until_reseed_ = std::max<uint64_t>(interval_.bytes / kOutputBytes, 1);
  reseeded_at_ = CoarseNow();
  return absl::OkStatus();
}

// The hidden blocks are never served, and one step spreads them over all the output.
void UnseededStream::MixInEntropy() {
  Secret fresh(RandenPair::kHiddenBytes);
  CHECK_OK(FillFromSystem(fresh.ExposeForWriting()));
  for (size_t i = 0; i < fresh.size(); ++i) page_->states.bytes[i] ^= fresh.Expose()[i];
  generates_until_mix_ = kMixBytes / kOutputBytes;
}

size_t UnseededStream::Generate(size_t count, uint8_t* out) {
  if (HasForked() || generates_until_reseed_ == 0 || CoarseNow() - reseeded_at_ >= interval_.time) {
    CHECK_OK(Reseed());
  }
  if (generates_until_mix_ == 0) MixInEntropy();
  count = std::min({count, generates_until_reseed_, generates_until_mix_});
  generates_until_reseed_ -= count;
  generates_until_mix_ -= count;
  randen_.Generate(page_->keys, page_->states, count, out);
  return count;
}

void UnseededStream::DropUnread() { offered_ -= std::exchange(unread_, 0); }

void UnseededStream::Refill() {
  DropUnread();
  Generate(1, nullptr);
  offered_ += kOutputBytes;
  unread_ = kOutputBytes;
}

}  // namespace riffle
