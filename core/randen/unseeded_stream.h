#ifndef RIFFLE_CORE_RANDEN_UNSEEDED_STREAM_H_
#define RIFFLE_CORE_RANDEN_UNSEEDED_STREAM_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "core/randen/randen.h"
#include "core/randen/random_stream.h"

namespace riffle {

// When an UnseededStream replaces its keys and states: at whichever comes first.
struct ReseedInterval {
  uint64_t bytes = uint64_t{16} << 20;
  std::chrono::nanoseconds time = std::chrono::minutes(1);
};

// Randen with secret keys and states from the operating system: unpredictable,
// and backtracking-resistant from each ForgetOutput. It is not an SP 800-90A
// generator, and not for making keys.
//
// The secrets have a page to themselves, which is left out of core dumps, locked
// in memory if RLIMIT_MEMLOCK allows, and wiped on destruction. A child process
// reseeds before its first byte. If the operating system refuses a reseed after
// it has served Create, the process aborts.
//
// A copy of a virtual machine cannot be detected. So the first draw, the first
// after each ForgetOutput, and every kMixBytes of output take in fresh entropy.
class UnseededStream final : public RandomStream {
 public:
  static constexpr uint64_t kMixBytes = uint64_t{1} << 20;

  // All that is secret.
  struct Page {
    RandenPair states;
    RandenKeys keys;
    // The process that these were drawn for. A wiped page matches none.
    uint64_t process_epoch;
  };

  // Create costs several system calls, so keep a stream for many small draws.
  static absl::StatusOr<UnseededStream> Create(ReseedInterval interval = {});

  // A stream that was moved from may only be destroyed or assigned to.
  UnseededStream(UnseededStream&&) = default;
  UnseededStream& operator=(UnseededStream&&) = default;

  void Fill(std::span<uint8_t> out) override;
  uint64_t position() const override { return offered_ - unread_; }
  void ForgetOutput() override;

  result_type operator()() override {
    if (unread_ < sizeof(result_type) || HasForked()) [[unlikely]] {
      return FillWord();
    }
    result_type word;
    std::memcpy(&word, Read(sizeof(word)), sizeof(word));
    return word;
  }

  const Page& ExposePageForTest() const { return *page_; }

 private:
  struct Unmap {
    void operator()(Page* page) const;
  };

  UnseededStream(Randen randen, Page* page, ReseedInterval interval)
      : randen_(randen), page_(page), interval_(interval) {}

  bool HasForked() const {
    return page_->process_epoch != process_epoch_.load(std::memory_order_relaxed);
  }
  // Consumes `count` of the unread bytes, and returns where they start.
  const uint8_t* Read(size_t count) {
    const uint8_t* start = page_->states.bytes + (RandenPair::kBytes - unread_);
    unread_ -= count;
    return start;
  }
  absl::Status Reseed();
  void MixInEntropy();
  // Generates up to `count` times, as Randen does, and returns how many. It
  // reseeds or mixes first if that is due, and stops where the next one is.
  size_t Generate(size_t count, uint8_t* out);
  void DropUnread();
  void Refill();

  // One more in a child process than in its parent.
  static std::atomic<uint64_t> process_epoch_;

  Randen randen_;
  std::unique_ptr<Page, Unmap> page_;
  size_t unread_ = 0;     // At the end of the states.
  uint64_t offered_ = 0;  // Bytes that were consumed, or are unread.
  ReseedInterval interval_;
  uint64_t generates_until_reseed_ = 0;
  uint64_t generates_until_mix_ = 0;
  std::chrono::nanoseconds reseeded_at_{};
};

}  // namespace riffle

#endif  // RIFFLE_CORE_RANDEN_UNSEEDED_STREAM_H_
