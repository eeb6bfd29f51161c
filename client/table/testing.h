#ifndef RIFFLE_CLIENT_TABLE_TESTING_H_
#define RIFFLE_CLIENT_TABLE_TESTING_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "client/table/table.h"
#include "core/testing/testing.h"

namespace riffle::table {

// A token is its own inverse: digits and letters move halfway round their alphabet,
// and some others swap. A value with ! or the word NULL is refused.
Outcome Mirror(const Cell& cell);

inline auto Refused(std::string_view message_part) {
  return StatusIs(absl::StatusCode::kInvalidArgument, std::string(message_part));
}
inline auto Unfit(std::string_view message_part) {
  return StatusIs(absl::StatusCode::kFailedPrecondition, std::string(message_part));
}

// Runs TransformTable on strings. The column "ssn" is chosen to begin with.
class TableTest : public testing::Test {
 protected:
  explicit TableTest(Kind kind = Kind::kCsv);

  void Choose(const std::vector<std::string>& names);
  // MakeResult gives every value the same result.
  void MakeResult(const std::string& result);

  // RunOnFiles uses the input and output of `options`.
  absl::StatusOr<Summary> RunOnFiles();
  // Transform returns what reached the output, or an error.
  absl::StatusOr<std::string> Transform(std::string_view input);
  // ExpectRoundTrip checks both directions, with chunks cut at every position.
  void ExpectRoundTrip(std::string_view plain, std::string_view tokens);

  TempFolder folder;
  Options options;
  std::function<Outcome(const Cell&)> transform = Mirror;
  // Of the last Transform.
  std::string written;
  Summary summary;
  std::vector<std::string> messages;
};

// Convert is iconv from UTF-8, as a check on ICU.
std::string Convert(std::string_view text, const char* encoding);

}  // namespace riffle::table

#endif  // RIFFLE_CLIENT_TABLE_TESTING_H_
