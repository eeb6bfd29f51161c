#ifndef RIFFLE_CORE_FORMAT_ID_SCHEMES_H_
#define RIFFLE_CORE_FORMAT_ID_SCHEMES_H_

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace riffle {

// One kind of national identity number: a *body*, then check characters.
struct IdScheme {
  // A class of first characters. A token stays in its value's.
  struct Lead {
    std::string_view characters;
    std::string_view kept;
  };

  // How the body starts with a date of birth.
  enum class Birthday { kNone, kPolish, kSwedish };

  std::string_view name;
  // Synthetic, and in the usual layout.
  std::string_view example;
  size_t body_size;
  size_t check_size;
  // Returns the check characters of a compact body, or "" if no valid number has that body.
  std::string (*check)(std::string_view body);

  std::array<Lead, 2> leads = {{{"0123456789", ""}}};
  Birthday birthday = Birthday::kNone;
  // Whether any character of the body may be a letter. It then stays one.
  bool takes_letters = false;
};

// WARNING: a scheme may be added, but none may change.
std::span<const IdScheme> IdSchemes();

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_ID_SCHEMES_H_
