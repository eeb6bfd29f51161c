#include "client/table/json_lines.h"

#include <algorithm>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/table/text.h"
#include "core/base/status_macros.h"
#include "core/document/json_scanner.h"
#include "core/document/json_string.h"

namespace riffle::table {
namespace {

using document::HasUpperHex;
using document::IsJsonNumber;
using document::JsonScanner;
using document::ParseJsonPath;
using document::SpellLike;
using document::Unescape;
using Match = JsonScanner::Match;
using Type = JsonScanner::Type;

std::string_view WithoutQuotes(std::string_view source) {
  return source.substr(1, source.size() - 2);
}

std::string_view ValueOf(const Match& match, ParsedChunk& out) {
  if (match.type == Type::kNull) return {};
  if (match.type != Type::kString) return match.source;
  const std::string_view spelling = WithoutQuotes(match.source);
  return spelling.find('\\') == kNotFound ? spelling : out.Keep(Unescape(spelling));
}

std::string_view ProblemWithType(Type type) {
  switch (type) {
    case Type::kBoolean:
      return "the value is true or false, not a string or a number";
    case Type::kObject:
      return "the value is an object; choose the fields within it";
    case Type::kEmbeddedJson:
      return "the path leads into a string that holds JSON, which must be unpacked first";
    default:
      return {};
  }
}

// Blanking such a line is not enough: a later part of its value could pass for a
// record, with the chosen fields at other paths.
bool MayGoOn(std::string_view bad_line) {
  return absl::StrContains("{[:,", bad_line[bad_line.find_last_not_of(" \t")]);
}

class JsonLinesSyntax : public Syntax {
 public:
  // `names` and `paths` are the columns', then the tweak's and the version's, if any.
  JsonLinesSyntax(const Options& options, std::vector<std::string> names,
                  std::vector<std::string> paths, std::optional<bool> upper_hex)
      : options_(options),
        names_(std::move(names)),
        paths_(std::move(paths)),
        upper_hex_(upper_hex) {}

  size_t FindCut(std::string_view text, size_t at_least) const override {
    return CutAfterLineBreak(text, FindLineBreak(text, at_least - 1));
  }

  void Parse(std::string_view chunk, ParsedChunk& out) const override {
    out.has_upper_hex = upper_hex_ ? *upper_hex_ : HasUpperHex(chunk).value_or(false);
    JsonScanner scanner(paths_);
    for (size_t start = 0; start < chunk.size() && !out.fatal; out.end = out.end + Position{1, 1}) {
      const size_t end = FindLineBreak(chunk, start);
      // Files that were joined end to end have a mark on later lines too.
      const std::string_view line =
          absl::StripPrefix(chunk.substr(start, end - start), kByteOrderMark);
      start = SkipLineBreak(chunk, end);
      if (IsBlank(line)) continue;
      ++out.rows;
      if (std::string problem = scanner.Scan(line); problem.empty()) {
        AddLine(scanner.matches(), out);
      } else if (MayGoOn(line)) {
        out.fatal = {out.end, kWholeRow, std::move(problem)};
      } else {
        out.slots.push_back(
            {line, false, {.column = kWholeRow}, out.end, out.Keep(std::move(problem))});
      }
    }
    out.found = scanner.seen();
  }

  std::string_view Spell(const ParsedChunk& parsed, const Slot& slot, std::string_view result,
                         std::string& out) const override {
    if (!slot.is_quoted) {
      if (!IsJsonNumber(result)) return "the value is a JSON number, and its result is not";
      out += result;
      return {};
    }
    out += '"';
    if (!SpellLike(WithoutQuotes(slot.source), result, parsed.has_upper_hex, out)) {
      return "the string has escapes that its result could not keep; `jq -c` removes them";
    }
    out += '"';
    return {};
  }

  std::string_view Blank(const Slot& slot) const override {
    return slot.cell.column == kWholeRow ? "{}" : "null";
  }

  std::string Locate(Position position, size_t column) const override {
    const std::string line = absl::StrCat("line ", position.line + 1);
    return column == kWholeRow ? line : absl::StrCat(line, ", field ", Quoted(names_[column]));
  }

  std::span<const std::string> sought() const override { return names_; }

 private:
  void AddLine(std::span<const Match> matches, ParsedChunk& out) const {
    const size_t columns = options_.columns.size();
    const size_t first_slot = out.slots.size();
    absl::InlinedVector<bool, 32> is_present(columns);
    for (const Match& match : matches) {
      if (match.path >= columns || out.fatal) continue;
      is_present[match.path] = true;
      AddValue(match, out);
    }
    out.empty += std::ranges::count(is_present, false);
    if (paths_.size() > columns) AddSettings(matches, first_slot, out);
  }

  void AddValue(const Match& match, ParsedChunk& out) const {
    const Column& column = options_.columns[match.path];
    if (match.type == Type::kNumber && !column.traits.keeps_json_number) {
      out.fatal = {out.end, match.path,
                   absl::StrCat("the value is a JSON number, and profile ", Quoted(column.profile),
                                " could give it a leading zero or make it text; store it as a "
                                "string, or use an `integer` profile")};
      return;
    }
    const std::string_view value = ValueOf(match, out);
    if (IsBlank(value)) {
      ++out.empty;
      return;
    }
    out.slots.push_back({match.source,
                         match.type == Type::kString,
                         {.value = value, .column = match.path},
                         out.end,
                         ProblemWithType(match.type)});
  }

  void AddSettings(std::span<const Match> matches, size_t first_slot, ParsedChunk& out) const {
    const size_t columns = options_.columns.size();
    const std::span<Slot> slots = std::span(out.slots).subspan(first_slot);
    std::optional<std::string_view> tweak;
    std::optional<std::string_view> version;
    const size_t version_path = columns + !options_.tweak_column.empty();
    std::string_view problem;
    for (const Match& match : matches) {
      if (match.path < columns) continue;
      std::optional<std::string_view>& setting = match.path == version_path ? version : tweak;
      const std::string_view value = ValueOf(match, out);
      if (!ProblemWithType(match.type).empty() || setting.value_or(value) != value) {
        problem = "the line's tweak or key version is not a single string or number";
      }
      setting = value;
    }
    const bool updates_version = version_path < paths_.size() && options_.new_key_version != 0;
    if (updates_version && !version) problem = "the line has no field for its new key version";
    if (!problem.empty()) {
      for (Slot& slot : slots) slot.problem = problem;
      return;
    }
    SetTweakAndVersion(options_, tweak.value_or(""), version.value_or(""), slots);
    for (const Match& match : matches) {
      if (!updates_version || match.path != version_path) continue;
      AddVersionSlot(match.type == Type::kString ? WithoutQuotes(match.source) : match.source,
                     out.slots);
    }
  }

  const Options& options_;
  const std::vector<std::string> names_;
  const std::vector<std::string> paths_;
  const std::optional<bool> upper_hex_;
};

bool LeadsThrough(const std::string& path, const std::string& other) {
  return (path + '.').starts_with(other + '.');
}

}  // namespace

absl::StatusOr<std::unique_ptr<Syntax>> NewJsonLinesSyntax(const Options& options,
                                                           std::string_view top) {
  std::vector<std::string> names;
  for (const Column& column : options.columns) {
    for (const char c : column.traits.new_punctuation) {
      if (c != '"' && c != '\\' && c >= ' ') continue;
      return UnfitProfile(column, absl::StrCat("a result could gain the character ",
                                               Printable({&c, 1}), " and so need an escape"));
    }
    names.push_back(column.name);
  }
  if (!options.tweak_column.empty()) names.push_back(options.tweak_column);
  if (!options.version_column.empty()) names.push_back(options.version_column);

  std::vector<std::string> paths;
  for (const std::string& name : names) {
    RIFFLE_ASSIGN_OR_RETURN(std::string path, ParseJsonPath(name));
    for (size_t i = 0; i < paths.size(); ++i) {
      if (!LeadsThrough(path, paths[i]) && !LeadsThrough(paths[i], path)) continue;
      return Refusal("paths ", Quoted(names[i]), " and ", Quoted(name),
                     " overlap; a field has one profile, or gives the tweak or key version");
    }
    paths.push_back(std::move(path));
  }
  return std::make_unique<JsonLinesSyntax>(options, std::move(names), std::move(paths),
                                           HasUpperHex(top));
}

}  // namespace riffle::table
