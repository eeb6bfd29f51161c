#ifndef RIFFLE_CLIENT_TABLE_SYNTAX_H_
#define RIFFLE_CLIENT_TABLE_SYNTAX_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/table/table.h"
#include "client/table/text.h"

// What CSV and JSON Lines have in common. A chunk is a run of whole records, in
// UTF-8. A problem is a message that quotes no cell, and is empty if all is well.
namespace riffle::table {

// How many records and lines come before something.
struct Position {
  uint64_t row = 0;
  uint64_t line = 0;

  Position operator+(const Position& other) const { return {row + other.row, line + other.line}; }
};

// The column of a problem that concerns a whole record.
inline constexpr size_t kWholeRow = SIZE_MAX;

struct Failure {
  Position position;  // Within the chunk.
  size_t column = kWholeRow;
  std::string problem;
};

// A part of a chunk that must not reach the output as it is.
struct Slot {
  std::string_view source;
  bool is_quoted = false;
  Cell cell;
  Position position;
  // If set, the slot can only be blanked.
  std::string_view problem;
  // If so, it gets Options::new_key_version, and only `source` is set.
  bool is_version = false;
  // Whether the cells of its CSV row that are not chosen equal their headers.
  bool is_in_headerlike_row = false;

  bool IsToBeSent() const { return problem.empty() && !is_version; }
};

struct ParsedChunk {
  // In the order of the text.
  std::vector<Slot> slots;
  // What ended the parse early. Blanking cannot get past it.
  std::optional<Failure> fatal;
  Position end;
  uint64_t rows = 0;
  uint64_t empty = 0;
  // Which of Syntax::sought() occur in the chunk.
  std::vector<bool> found;
  bool has_upper_hex = false;

  // Keep holds text that slots point to, and the chunk lacks.
  std::string_view Keep(std::string text) { return kept.emplace_back(std::move(text)); }
  std::deque<std::string> kept;
};

// One file's kind and layout. Immutable, and safe to share between threads.
class Syntax {
 public:
  virtual ~Syntax() = default;

  // FindCut returns the end of the first record that ends at or after `at_least`,
  // which is positive, or kNotFound if that takes more text. `text` starts a record.
  virtual size_t FindCut(std::string_view text, size_t at_least) const = 0;

  // Parse fills `out`, which starts empty.
  virtual void Parse(std::string_view chunk, ParsedChunk& out) const = 0;

  // Spell appends what stands for `result` in the slot, such that spelling the
  // slot's value there later restores its source. It returns a problem.
  virtual std::string_view Spell(const ParsedChunk& parsed, const Slot& slot,
                                 std::string_view result, std::string& out) const = 0;

  // Blank returns what replaces a slot that failed.
  virtual std::string_view Blank(const Slot& slot) const = 0;

  // Locate says where something is, as in `row 7, column "ssn"`.
  virtual std::string Locate(Position position, size_t column) const = 0;

  // The names that must turn up somewhere in the records.
  virtual std::span<const std::string> sought() const { return {}; }
};

// SetTweakAndVersion gives a record's slots the contents of its tweak and version
// columns, either of which may be empty.
inline void SetTweakAndVersion(const Options& options, std::string_view tweak,
                               std::string_view version, std::span<Slot> slots) {
  uint32_t number = 0;
  const bool is_bad = !version.empty() && (!absl::SimpleAtoi(version, &number) || number == 0);
  for (Slot& slot : slots) {
    if (!slot.problem.empty()) continue;
    slot.cell.key_version = number;
    if (is_bad) slot.problem = "the row's key version is not a whole number from 1 up";
    if (options.tweak_column.empty() || !options.columns[slot.cell.column].takes_tweak) continue;
    slot.cell.tweak = tweak;
    if (tweak.empty()) slot.problem = "the row has no tweak";
  }
}

// AddVersionSlot puts the slot for `source` in its place among `slots`.
inline void AddVersionSlot(std::string_view source, std::vector<Slot>& slots) {
  auto place = slots.end();
  while (place != slots.begin() && place[-1].source.data() > source.data()) --place;
  slots.insert(place, {.source = source, .is_version = true});
}

// UnfitProfile is the refusal of a column whose results the file could not hold.
inline absl::Status UnfitProfile(const Column& column, std::string_view why) {
  return absl::FailedPreconditionError(absl::StrCat(
      "profile ", Quoted(column.profile), " cannot be used for ", Quoted(column.name), ": ", why));
}

}  // namespace riffle::table

#endif  // RIFFLE_CLIENT_TABLE_SYNTAX_H_
