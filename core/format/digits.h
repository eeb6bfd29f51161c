#ifndef RIFFLE_CORE_FORMAT_DIGITS_H_
#define RIFFLE_CORE_FORMAT_DIGITS_H_

#include <string>
#include <string_view>

#include "core/format/format.h"

namespace riffle {

// Any number of decimal digits, all of which change. A domain's name is its
// number of digits.
class DigitsFormat final : public Format {
 public:
  std::string_view name() const override { return "digits"; }
  MaybeError Split(Direction direction, std::string_view value, Ranked& out) const override;
  std::string Join(Direction direction, std::string_view value,
                   const Ranked& ranked) const override;
  absl::StatusOr<Domain> NamedDomain(std::string_view name) const override;
  bool IsConstantTime() const override { return true; }
};

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_DIGITS_H_
