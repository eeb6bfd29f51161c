#ifndef RIFFLE_CORE_FORMAT_CARD_H_
#define RIFFLE_CORE_FORMAT_CARD_H_

#include <string>
#include <string_view>
#include <vector>

#include "core/format/format.h"
#include "core/format/options.h"

namespace riffle {

// A card number of 12 to 19 digits. It keeps its Luhn remainder, so a valid number
// stays valid and an invalid one invalid, and by default six leading digits and the last four.
class CardFormat final : public Format {
 public:
  // `options` must be ones that MakeCardFormat accepts.
  explicit CardFormat(const FormatOptions& options = {});

  std::string_view name() const override { return "card"; }
  std::vector<std::string> Settings() const override;
  TokenTraits Traits() const override;
  FormatDescription Describe() const override;
  MaybeError Split(Direction direction, std::string_view value, Ranked& out) const override;
  std::string Join(Direction direction, std::string_view value,
                   const Ranked& ranked) const override;
  MaybeError Normalize(std::string_view value, std::string& out) const override;
  std::optional<std::string> Mask(std::string_view value) const override;
  bool IsConstantTime() const override { return true; }

 private:
  size_t LeadingDigits(size_t length) const;

  bool eight_digit_bin_;
  bool fail_luhn_;
  size_t keep_first_;
  size_t keep_last_;
};

FormatOrError MakeCardFormat(const FormatOptions& options);

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_CARD_H_
