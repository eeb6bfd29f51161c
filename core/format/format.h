#ifndef RIFFLE_CORE_FORMAT_FORMAT_H_
#define RIFFLE_CORE_FORMAT_FORMAT_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/direction.h"
#include "core/format/token_traits.h"
#include "core/format/value_error.h"
#include "core/math/natural.h"

namespace riffle {

// The candidates among which a value is permuted.
struct Domain {
  // All that stays in the clear and selects the candidates.
  std::string kept;
  // How many candidates there are.
  Natural n;
  // Whether `kept` is empty or one of a few fixed labels, so that one cache
  // serves many values. This affects the choice of engine, and so the tokens.
  bool is_shared = false;
};

// A value's place, in ascending order, in its domain.
struct Ranked {
  // Clear restores every default, but keeps the memory of `kept`.
  void Clear() {
    auto& [kept, n, is_shared] = domain;
    kept.clear();
    n = rank = 0;
    is_shared = false;
  }

  Domain domain;
  Natural rank;
};

// A format and its settings, for people.
struct FormatDescription {
  // What a token shows of its value, in whole sentences.
  std::string in_the_clear;
  // The candidates, as a phrase: "the dates from 1900-01-01 to 2099-12-31".
  std::string domain;
  // A synthetic value of a usual size, which Split accepts for kForward.
  std::string example;
};

// Turns values of one kind into numbers and back. docs/formats.md defines each
// format, and a released definition never changes. Immutable, and safe to share
// between threads.
//
// Whatever is neither kept nor ranked, such as separators, is *layout*. Join
// copies it from the original value, and it affects nothing else.
class Format {
 public:
  // The caller refuses a longer value, and no result is longer.
  static constexpr size_t kMaxValueBytes = 1024;

  virtual ~Format() = default;

  virtual std::string_view name() const = 0;

  // Settings returns each setting that is not at its default, as name=value in
  // one spelling, sorted. It feeds the profile's fingerprint.
  virtual std::vector<std::string> Settings() const { return {}; }

  virtual TokenTraits Traits() const { return {}; }
  virtual FormatDescription Describe() const = 0;

  // TakesAnyLength returns whether a value may be much shorter than the example,
  // and so have far fewer candidates.
  virtual bool TakesAnyLength() const { return false; }

  // CostNs returns about how long Split and Join take at worst, for scheduling.
  virtual double CostNs(double value_bytes) const { return 200 + 0.3 * value_bytes * value_bytes; }

  // Radix is set if a rank is just the hidden characters, read as a numeral with
  // the most significant first, and N is radix^length. Plain NIST FF1 needs that.
  virtual std::optional<uint32_t> Radix() const { return std::nullopt; }

  // Split ranks `value`: a plaintext for kForward, a token for kInverse. It is
  // not empty. `out` starts as a default Ranked.
  virtual MaybeError Split(Direction direction, std::string_view value, Ranked& out) const = 0;

  // Join returns the candidate at `ranked.rank`, in the layout of `value`. All
  // else is as Split had it. Splitting the result in the other direction gives
  // `ranked` again.
  virtual std::string Join(Direction direction, std::string_view value,
                           const Ranked& ranked) const = 0;

  // NamedDomain returns the shared domain that a profile's `warm` calls `name`.
  virtual absl::StatusOr<Domain> NamedDomain(std::string_view /*name*/) const {
    return absl::InvalidArgumentError("this format has no domain that can be warmed");
  }

  // DefaultWarm returns the names that `warm` lists unless the profile sets it.
  virtual std::vector<std::string> DefaultWarm() const { return {}; }

  // IsConstantTime returns whether Split and Join, for domains below 2^64,
  // reveal nothing of a value but its length, layout, validity and domain size.
  virtual bool IsConstantTime() const { return false; }
};

using FormatOrError = absl::StatusOr<std::unique_ptr<const Format>>;

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_FORMAT_H_
