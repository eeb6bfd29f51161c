#ifndef RIFFLE_CORE_FORMAT_COMPACT_FORM_H_
#define RIFFLE_CORE_FORMAT_COMPACT_FORM_H_

#include <string>
#include <string_view>

#include "core/format/characters.h"
#include "core/format/format.h"

namespace riffle {

// NormalizeToCompact is Format::Normalize for a number whose separators mean nothing.
// It checks the value first, so that dropping characters cannot hide a fault.
inline MaybeError NormalizeToCompact(const Format& format, std::string_view value,
                                     std::string& out) {
  Ranked ranked;
  if (MaybeError error = format.Split(Direction::kForward, value, ranked)) return error;
  out = Compact(value);
  return std::nullopt;
}

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_COMPACT_FORM_H_
