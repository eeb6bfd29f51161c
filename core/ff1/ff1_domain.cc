#include "core/ff1/ff1_domain.h"

#include <algorithm>

#include "absl/log/check.h"
#include "core/base/constant_time.h"
#include "core/base/status_macros.h"

namespace riffle {
namespace {

constexpr size_t kGroupSize = 192;
// The domain is over half of FF1's, so a pass misses it less than half the time.
constexpr size_t kConstantTimePasses = 64;

}  // namespace

absl::StatusOr<Ff1Domain> Ff1Domain::Create(const Secret& key, const Natural& n,
                                            std::string_view tweak) {
  if (n < Ff1::kMinDomain) {
    return absl::InvalidArgumentError("FF1 is not allowed on fewer than a million values");
  }
  RIFFLE_ASSIGN_OR_RETURN(const Aes aes, Aes::Create(key));
  RIFFLE_ASSIGN_OR_RETURN(const Ff1 ff1, Ff1::Create(aes, 2, (n - 1).BitLength(), tweak));
  return Ff1Domain(ff1, n);
}

// A walk from outside the domain might never end, hence the checks.

Natural Ff1Domain::Apply(Direction direction, Natural value) const {
  CHECK(value < n_);
  do {
    value = ff1_.Apply(direction, value);
  } while (value >= n_);
  return value;
}

void Ff1Domain::ApplyToWords(Direction direction, std::span<uint64_t> values) const {
  CHECK(n_.is_word());
  const uint64_t n = n_.word();
  for (size_t done = 0; done < values.size(); done += kGroupSize) {
    size_t count = std::min(kGroupSize, values.size() - done);
    uint64_t walking[kGroupSize];
    uint64_t* homes[kGroupSize];
    for (size_t i = 0; i < count; ++i) {
      homes[i] = &values[done + i];
      walking[i] = *homes[i];
      CHECK(walking[i] < n);
    }
    while (count > 0) {
      ff1_.ApplyToWords(direction, {walking, count});
      size_t outside = 0;
      for (size_t i = 0; i < count; ++i) {
        *homes[i] = walking[i];
        walking[outside] = walking[i];
        homes[outside] = homes[i];
        outside += static_cast<size_t>(walking[i] >= n);
      }
      count = outside;
    }
  }
}

size_t Ff1Domain::ApplyInConstantTime(Direction direction, std::span<uint64_t> values) const {
  return ApplyPadded(kConstantTimePasses, direction, values);
}

size_t Ff1Domain::ApplyPadded(size_t passes, Direction direction,
                              std::span<uint64_t> values) const {
  CHECK(n_.is_word());
  const uint64_t n = n_.word();
  size_t overflows = 0;
  for (size_t done = 0; done < values.size(); done += kGroupSize) {
    const auto group = values.subspan(done, std::min(kGroupSize, values.size() - done));
    uint64_t walking[kGroupSize];
    ct::Mask has_landed[kGroupSize];
    for (size_t i = 0; i < group.size(); ++i) {
      CHECK(ct::Declassify(ct::Less(group[i], n)) != 0);
      walking[i] = group[i];
      has_landed[i] = 0;
    }
    for (size_t pass = 0; pass < passes; ++pass) {
      ff1_.ApplyToWords(direction, {walking, group.size()});
      for (size_t i = 0; i < group.size(); ++i) {
        const ct::Mask is_inside = ct::Less(walking[i], n);
        group[i] = ct::Select(is_inside & ~has_landed[i], walking[i], group[i]);
        has_landed[i] |= is_inside;
      }
    }
    for (size_t i = 0; i < group.size(); ++i) {
      if (ct::Declassify(has_landed[i]) != 0) continue;
      ++overflows;
      ApplyToWords(direction, group.subspan(i, 1));
    }
  }
  return overflows;
}

}  // namespace riffle
