#include "core/ff1/ff1_domain.h"

#include <algorithm>

#include "absl/log/check.h"
#include "core/base/status_macros.h"

namespace riffle {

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
  constexpr size_t kGroupSize = 192;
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

}  // namespace riffle
