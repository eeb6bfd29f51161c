#include "core/document/json_scanner.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/document/json_string.h"
#include "core/document/text.h"

namespace riffle::document {
namespace {

constexpr int kMaxDepth = 256;

void AppendKey(std::string_view key, std::string& path) {
  path += '.';
  AppendLowercase(absl::StripAsciiWhitespace(key), path);
}

bool TakeDigits(std::string_view& text) {
  const size_t size = text.size();
  while (!text.empty() && absl::ascii_isdigit(text.front())) text.remove_prefix(1);
  return text.size() < size;
}

}  // namespace

absl::StatusOr<std::string> ParseJsonPath(std::string_view path) {
  // As jq and JSONPath write them. Arrays are entered whether or not the path says so.
  const std::string plain = absl::StrReplaceAll(path, {{"[]", ""}, {"[*]", ""}});
  std::string_view keys = plain;
  if (!absl::ConsumePrefix(&keys, "$.")) absl::ConsumePrefix(&keys, ".");
  std::string parsed;
  for (const std::string_view key : absl::StrSplit(keys, '.')) {
    if (IsBlank(key)) {
      return Refusal("path ", Quoted(path),
                     " has an empty key; a path looks like customer.cards[].number");
    }
    AppendKey(key, parsed);
  }
  return parsed;
}

bool IsJsonNumber(std::string_view text) {
  absl::ConsumePrefix(&text, "-");
  if (!absl::ConsumePrefix(&text, "0") && !TakeDigits(text)) return false;
  if (absl::ConsumePrefix(&text, ".") && !TakeDigits(text)) return false;
  if (absl::ConsumePrefix(&text, "e") || absl::ConsumePrefix(&text, "E")) {
    if (!absl::ConsumePrefix(&text, "+")) absl::ConsumePrefix(&text, "-");
    if (!TakeDigits(text)) return false;
  }
  return text.empty();
}

inline char JsonScanner::Peek() {
  while (at_ < line_.size() && (line_[at_] == ' ' || line_[at_] == '\t')) ++at_;
  return at_ < line_.size() ? line_[at_] : '\0';
}

inline bool JsonScanner::Take(char c) {
  if (Peek() != c) return false;
  ++at_;
  return true;
}

std::string JsonScanner::Scan(std::string_view line, Visitor visit) {
  line_ = line;
  at_ = 0;
  keys_.clear();
  visit_ = &visit;
  if (!ScanValue({Place::kOnTheWay}, 0)) return problem_;
  if (IsBlank(line_.substr(at_))) return {};
  Fail("text follows the value");
  return problem_;
}

bool JsonScanner::ScanValue(Place place, int depth) {
  if (depth > kMaxDepth) return Fail("values are nested too deeply");
  const char first = Peek();
  if (first == '[') return ScanArray(place, depth);
  const size_t start = at_;
  Type type = first == '{' ? Type::kObject : Type::kString;
  if (!(first == '{' ? ScanObject(place, depth) : first == '"' ? ScanString() : ScanWord(type))) {
    return false;
  }
  if (place.relation == Place::kElsewhere) return true;
  const std::string_view source = line_.substr(start, at_ - start);
  if (place.relation == Place::kAtPath) {
    (*visit_)({place.path, type, source});
  } else if (keys_.empty() && type != Type::kObject && type != Type::kNull) {
    at_ = start;
    return Fail("expected an object");
  } else if (type == Type::kString || type == Type::kNumber) {
    (*visit_)({place.path, type, source, /*is_in_the_way=*/true});
  }
  return true;
}

bool JsonScanner::ScanArray(Place place, int depth) {
  ++at_;
  if (Take(']')) return true;
  do {
    if (!ScanValue(place, depth + 1)) return false;
  } while (Take(','));
  return Take(']') || Fail("expected , or ]");
}

bool JsonScanner::ScanObject(Place place, int depth) {
  ++at_;
  if (Take('}')) return true;
  if (place.relation == Place::kOnTheWay) Arrive(/*has_keys=*/true);
  const size_t keys_size = keys_.size();
  do {
    if (Peek() != '"') return Fail("expected a key in double quotes");
    const size_t key = at_ + 1;
    if (!ScanString()) return false;
    const Place inner = place.relation == Place::kOnTheWay ? Enter(line_.substr(key, at_ - 1 - key))
                                                           : Place{Place::kElsewhere};
    if (!Take(':')) return Fail("expected :");
    if (!ScanValue(inner, depth + 1)) return false;
    keys_.resize(keys_size);
  } while (Take(','));
  return Take('}') || Fail("expected , or }");
}

bool JsonScanner::ScanString() {
  for (size_t at = at_ + 1; (at = FindControlOr(line_, at, '"', '\\')) < line_.size(); ++at) {
    if (line_[at] == '"') {
      at_ = at + 1;
      return true;
    }
    at_ = at;
    if (line_[at] != '\\') return Fail("a string holds a control character");
    const std::string_view escape = line_.substr(++at, 5);
    const bool is_hex = escape.size() == 5 && escape[0] == 'u' &&
                        std::ranges::all_of(escape.substr(1), absl::ascii_isxdigit);
    if (!is_hex && (escape.empty() || !absl::StrContains("\"\\/bfnrt", escape[0]))) {
      return Fail("a string holds an unknown escape");
    }
  }
  at_ = line_.size();
  return Fail("a string is not closed");
}

bool JsonScanner::ScanWord(Type& type) {
  size_t end = at_;
  for (; end < line_.size(); ++end) {
    const char c = line_[end];
    if (!absl::ascii_isalnum(c) && c != '-' && c != '+' && c != '.') break;
  }
  const std::string_view word = line_.substr(at_, end - at_);
  // Python writes NaN, which pandas uses for a missing value, and the infinities.
  if (IsJsonNumber(word) || word == "Infinity" || word == "-Infinity") {
    type = Type::kNumber;
  } else if (word == "null" || word == "NaN") {
    type = Type::kNull;
  } else if (word == "true" || word == "false") {
    type = Type::kBoolean;
  } else {
    return Fail(word.starts_with('0') ? "a number has a leading zero or is malformed"
                                      : "expected a value");
  }
  at_ = end;
  return true;
}

bool JsonScanner::Fail(std::string_view what) {
  if (at_ == line_.size()) {
    problem_ =
        "the line ends within a JSON value; it is cut short, or the value is spread over lines, "
        "which `jq -c` joins";
    return false;
  }
  const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  const size_t before = std::ranges::count_if(line_.substr(0, at_), starts_character);
  problem_ = absl::StrCat("not JSON Lines at character ", before + 1, ": ", what);
  return false;
}

JsonScanner::Place JsonScanner::Enter(std::string_view key_spelling) {
  // Most keys show by their first letter that they lead nowhere.
  if (!key_spelling.empty() && absl::ascii_isalnum(key_spelling.front())) {
    const auto may_match = [&](const std::string& path) {
      const size_t at = keys_.size() + 1;
      return at < path.size() && path[at] == absl::ascii_tolower(key_spelling.front());
    };
    if (std::ranges::none_of(paths_, may_match)) return {Place::kElsewhere};
  }
  if (key_spelling.find('\\') == kNotFound) {
    AppendKey(key_spelling, keys_);
  } else {
    AppendKey(Unescape(key_spelling), keys_);
  }
  return Arrive(/*has_keys=*/false);
}

JsonScanner::Place JsonScanner::Arrive(bool has_keys) {
  Place place = {Place::kElsewhere};
  for (size_t i = paths_.size(); i-- > 0;) {
    const std::string& path = paths_[i];
    if (!path.starts_with(keys_)) continue;
    const bool is_whole = path.size() == keys_.size();
    if (!is_whole && path[keys_.size()] != '.') continue;
    place = {is_whole ? Place::kAtPath : Place::kOnTheWay, i};
    reaches_[i] = std::max(reaches_[i], {is_whole ? SIZE_MAX : keys_.size(), has_keys});
  }
  return place;
}

}  // namespace riffle::document
