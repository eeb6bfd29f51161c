#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/format/registry.h"
#include "core/testing/testing.h"
#include "core/testing/valgrind/secrets.h"

namespace riffle {
namespace {

// Returns how many branches and addresses in Split and Join depend on the digits of `value`.
size_t CountDigitLeaks(const Format& format, std::string value) {
  const std::string plaintext = value;
  for (char& character : value) {
    if (absl::ascii_isdigit(character)) MarkSecret(character);
  }
  std::string result;
  const size_t leaks = CountLeaks([&] {
    Ranked ranked;
    if (format.Split(Direction::kForward, value, ranked).has_value()) return;
    result = format.Join(Direction::kForward, value, ranked);
    format.Mask(value);
  });
  EXPECT_TRUE(!format.IsConstantTime() || result.empty() || IsSecret(result)) << plaintext;
  return leaks;
}

TEST(FormatValgrindTest, DigitsDecideNoBranchOrAddress) {
  const struct {
    std::string format;
    FormatOptions options;
    std::vector<std::string> values;
  } kCases[] = {
      {"digits", {}, {"7", "12 345-678", "1234567890123456789", "12x4", "12\34412", "1.5E+10"}},
      {"digits", {.keep_first = 2, .keep_last = 4}, {"123456789", "12345678901234567890123"}},
      {"ssn", {}, {"123-45-6789", "900-70-1234", "12345678", "123456789.0"}},
      {"ssn", {.keep_last = 4}, {"123-45-6789", "900-70-1234", "123-45-0000"}},
      {"card", {}, {"4242 4242 4242 4242", "620000000001", "4.11111E+15"}},
      {"card",
       {.keep_first = 0, .keep_last = 1},
       {"4242424242424242", "\u200E4242\u00A0424242424242"}},
      {"card",
       {.eight_digit_bin = true, .fail_luhn = true},
       {"4242424242424242", "4242424242424243"}},
  };
  for (const auto& [name, options, values] : kCases) {
    ASSERT_OK_AND_ASSIGN(const auto format, MakeFormat(name, options));
    EXPECT_TRUE(format->IsConstantTime());
    for (const std::string& value : values) EXPECT_EQ(CountDigitLeaks(*format, value), 0U) << value;
  }
}

TEST(FormatValgrindTest, AVariableTimeFormatIsCaught) {
  ASSERT_OK_AND_ASSIGN(const auto format, MakeFormat("integer", {.max = 999}));
  EXPECT_FALSE(format->IsConstantTime());
  EXPECT_GT(CountDigitLeaks(*format, "123"), 0U);
}

}  // namespace
}  // namespace riffle
