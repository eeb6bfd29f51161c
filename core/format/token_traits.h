#ifndef RIFFLE_CORE_FORMAT_TOKEN_TRAITS_H_
#define RIFFLE_CORE_FORMAT_TOKEN_TRAITS_H_

#include <string>

namespace riffle {

// How a token can differ from its value, or a value from its token, in ways that
// matter to a file. A token that keeps its value's spelling is never given quotes, so a
// file that could not hold one is refused before its first row.
struct TokenTraits {
  // Whether a value that is a JSON number always gives one: no new leading zero.
  bool keeps_json_number = false;
  // Whether a value that Windows-1252 can spell always gives one that it can.
  bool keeps_windows_1252 = true;
  // Whether a result can start a spreadsheet formula when its input does not.
  bool may_start_formula = false;
  // The ASCII characters, other than letters and digits, that a result can have
  // when its input does not.
  std::string new_punctuation;
  // Whether a value is any text, of which its token keeps nothing. The fields above
  // then describe only tokens, and a file must escape each value that it restores.
  bool is_sealed = false;
  // Whether a value is first reduced to one spelling, which the fields above then describe.
  bool normalizes = false;

  // Whether the way back gives a value's very bytes, escapes and all.
  bool KeepsSpelling() const { return !is_sealed && !normalizes; }
};

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_TOKEN_TRAITS_H_
