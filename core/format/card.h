#ifndef RIFFLE_CORE_FORMAT_CARD_H_
#define RIFFLE_CORE_FORMAT_CARD_H_

#include <string>
#include <string_view>

#include "core/format/format.h"

namespace riffle {

// A card number of 12 to 19 digits. It keeps up to six leading digits, the last
// four and its Luhn remainder, so a valid number stays valid and an invalid one
// invalid.
class CardFormat final : public Format {
 public:
  std::string_view name() const override { return "card"; }
  MaybeError Split(Direction direction, std::string_view value, Ranked& out) const override;
  std::string Join(Direction direction, std::string_view value,
                   const Ranked& ranked) const override;
  bool IsConstantTime() const override { return true; }
};

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_CARD_H_
