#include "core/token/date_shift.h"

#include <ranges>

#include "absl/strings/str_cat.h"

namespace riffle {

uint64_t DateShift::Apply(Direction direction, uint64_t day, uint64_t days) const {
  const Secret bytes = key->deriver->Derive({"shift", scope, absl::StrCat(max_days), subject}, 16);
  const int64_t most = max_days;
  int64_t draw = 0;
  for (const uint8_t byte : std::views::reverse(bytes.Expose()))
    draw = (draw << 8 | byte) % (2 * most);
  const int64_t offset = draw - most + (draw < most ? 0 : 1);
  return (day + days + (direction == Direction::kForward ? offset : -offset)) % days;
}

}  // namespace riffle
