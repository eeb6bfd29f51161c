#ifndef RIFFLE_CORE_FORMAT_CARD_H_
#define RIFFLE_CORE_FORMAT_CARD_H_

#include <string>
#include <string_view>
#include <vector>

#include "core/format/format.h"
#include "core/format/options.h"

namespace riffle {

// A card number of 12 to 19 digits. It keeps up to six leading digits, the last
// four and its Luhn remainder, so a valid number stays valid and an invalid one
// invalid.
class CardFormat final : public Format {
 public:
  explicit CardFormat(const FormatOptions& options = {})
      : eight_digit_bin_(options.eight_digit_bin.value_or(false)),
        fail_luhn_(options.fail_luhn.value_or(false)) {}

  std::string_view name() const override { return "card"; }
  std::vector<std::string> Settings() const override;
  TokenTraits Traits() const override;
  FormatDescription Describe() const override;
  MaybeError Split(Direction direction, std::string_view value, Ranked& out) const override;
  std::string Join(Direction direction, std::string_view value,
                   const Ranked& ranked) const override;
  bool IsConstantTime() const override { return true; }

 private:
  size_t LeadingDigits(size_t length) const;

  bool eight_digit_bin_;
  bool fail_luhn_;
};

FormatOrError MakeCardFormat(const FormatOptions& options);

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_CARD_H_
