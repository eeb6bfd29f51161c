#ifndef RIFFLE_CORE_FORMAT_NFC_H_
#define RIFFLE_CORE_FORMAT_NFC_H_

#include <string>
#include <string_view>

#include "core/format/value_error.h"

namespace riffle {

// ToNfc sets `out` to `text` in Unicode's Normalization Form C. It refuses a character
// that Unicode 17.0 lacks. The form of all others can never change, so the result does
// not depend on the version of ICU.
MaybeError ToNfc(std::string_view text, std::string& out);

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_NFC_H_
