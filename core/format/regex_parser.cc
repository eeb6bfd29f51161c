#include "core/format/regex_parser.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/format/characters.h"
#include "core/format/settings.h"

namespace riffle {
namespace {

using Kind = RegexNode::Kind;
using Ranges = std::vector<CodeRange>;

constexpr size_t kMaxPatternLength = 2048;
constexpr size_t kMaxDepth = 32;
constexpr char32_t kEnd = 0;  // No pattern holds a control character.

// What a dot matches, and what a negated class chooses from.
constexpr CodeRange kPrintableAscii{' ', '~'};
// Everything but control characters and surrogates.
constexpr CodeRange kAllowed[] = {kPrintableAscii, {0xA0, 0xD7FF}, {0xE000, 0x10FFFF}};

// Sorts and merges `ranges`, and leaves out what is not allowed.
Ranges Normalize(Ranges ranges) {
  std::ranges::sort(ranges, {}, &CodeRange::first);
  Ranges merged;
  for (const CodeRange& allowed : kAllowed) {
    for (const CodeRange& range : ranges) {
      const CodeRange part{std::max(range.first, allowed.first),
                           std::min(range.last, allowed.last)};
      if (part.first > part.last) continue;
      if (merged.empty() || part.first > merged.back().last + 1) merged.push_back(part);
      merged.back().last = std::max(merged.back().last, part.last);
    }
  }
  return merged;
}

Ranges Negate(const Ranges& ranges) {
  Ranges rest;
  for (char32_t code = kPrintableAscii.first; code <= kPrintableAscii.last; ++code) {
    const auto holds = [&](CodeRange range) { return range.Holds(code); };
    if (std::ranges::none_of(ranges, holds)) rest.push_back({code, code});
  }
  return rest;
}

bool IsOneCharacter(const Ranges& ranges) {
  return ranges.size() == 1 && ranges[0].first == ranges[0].last;
}

class Parser {
 public:
  explicit Parser(std::u32string_view pattern) : pattern_(pattern) {}

  absl::StatusOr<RegexNode> ParseAll() {
    RIFFLE_ASSIGN_OR_RETURN(RegexNode root, ParseChoice(0));
    if (Take(')')) return Error("this ) closes nothing");
    return root;
  }

 private:
  char32_t Peek(size_t ahead = 0) const {
    return next_ + ahead < pattern_.size() ? pattern_[next_ + ahead] : kEnd;
  }
  bool PeekAny(std::u32string_view codes) const { return std::ranges::count(codes, Peek()) > 0; }
  char32_t Take() { return next_ < pattern_.size() ? pattern_[next_++] : kEnd; }
  bool Take(char32_t code) { return Peek() == code && Take() == code; }

  // Blames the last character taken.
  absl::Status Error(std::string_view problem) const {
    return BadSetting("pattern", absl::StrCat("at character ", next_, ", ", problem));
  }

  absl::StatusOr<RegexNode> ParseChoice(size_t depth) {
    if (depth > kMaxDepth) return Error("groups are nested more than 32 deep");
    RegexNode choice{Kind::kChoice};
    do {
      RIFFLE_ASSIGN_OR_RETURN(choice.children.emplace_back(), ParseSequence(depth));
    } while (Take('|'));
    return choice;
  }

  absl::StatusOr<RegexNode> ParseSequence(size_t depth) {
    RegexNode sequence{Kind::kSequence};
    // A match is always of the whole value, so anchors at its ends say nothing new.
    if (depth == 0) Take('^');
    while (Peek() != kEnd && !PeekAny(U"|)")) {
      if (depth == 0 && (Peek(1) == kEnd || Peek(1) == '|') && Take('$')) break;
      RIFFLE_ASSIGN_OR_RETURN(RegexNode atom, ParseAtom(depth));
      RIFFLE_ASSIGN_OR_RETURN(sequence.children.emplace_back(), ParseRepeat(std::move(atom)));
    }
    return sequence;
  }

  absl::StatusOr<RegexNode> ParseRepeat(RegexNode atom) {
    if (!PeekAny(U"?*+{")) return atom;
    RegexNode repeat{Kind::kRepeat};
    repeat.children.push_back(std::move(atom));
    const char32_t sign = Take();
    if (sign == '?') repeat.max = 1;
    if (sign == '+') repeat.min = 1;
    if (sign != '{') return repeat;
    RIFFLE_ASSIGN_OR_RETURN(repeat.min, ParseCount());
    if (!Take(',')) {
      repeat.max = repeat.min;
    } else if (Peek() != '}') {
      RIFFLE_ASSIGN_OR_RETURN(repeat.max, ParseCount());
    }
    if (!Take('}')) return Error("a repeat is written {n}, {n,} or {n,m}");
    if (repeat.max.value_or(repeat.min) < repeat.min) {
      return Error("the repeat's counts are out of order");
    }
    return repeat;
  }

  absl::StatusOr<size_t> ParseCount() {
    constexpr std::u32string_view kDigits = U"0123456789";
    if (!PeekAny(kDigits)) return Error("a repeat is written {n}, {n,} or {n,m}");
    size_t count = 0;
    while (PeekAny(kDigits)) {
      count = 10 * count + (Take() - '0');
      if (count > kMaxMatchLength) return Error("the count is too large; the most is 256");
    }
    return count;
  }

  absl::StatusOr<RegexNode> ParseAtom(size_t depth) {
    if (Take('(')) {
      if (Take('?') && !Take(':')) return Error("flags, names and look-arounds are not supported");
      RIFFLE_ASSIGN_OR_RETURN(RegexNode group, ParseChoice(depth + 1));
      if (!Take(')')) return Error("a ) is missing");
      return group;
    }
    RIFFLE_ASSIGN_OR_RETURN(Ranges ranges, ParseSet());
    ranges = Normalize(std::move(ranges));
    if (ranges.empty()) return Error("no character that a token may hold can match");
    return RegexNode{Kind::kSet, std::move(ranges)};
  }

  absl::StatusOr<Ranges> ParseSet() {
    if (Take('.')) return Ranges{kPrintableAscii};
    if (Take('[')) return ParseClass();
    if (!PeekAny(U"?*+{^$")) return ParseCharacter();
    const char32_t sign = Take();
    return Error(sign == '^' || sign == '$'
                     ? "an anchor may stand only at an end of the pattern, outside any group"
                     : "there is nothing to repeat; lazy and possessive repeats are not supported");
  }

  absl::StatusOr<Ranges> ParseClass() {
    const bool is_negated = Take('^');
    if (Take(']')) return Error("write \\] for a bracket in a class");
    Ranges ranges;
    while (!Take(']')) {
      if (Peek() == kEnd) return Error("a ] is missing");
      if (Take('[')) return Error("classes do not nest and have no names; write \\[ for a bracket");
      if (Peek() == Peek(1) && PeekAny(U"&-")) {
        return Error("classes have no && or --; use a backslash");
      }
      RIFFLE_ASSIGN_OR_RETURN(Ranges item, ParseCharacter());
      if (Peek(1) != ']' && Peek(1) != kEnd && Take('-')) {
        RIFFLE_ASSIGN_OR_RETURN(const Ranges last, ParseCharacter());
        if (!IsOneCharacter(item) || !IsOneCharacter(last) || last[0].last < item[0].first) {
          return Error("a range runs from one character to a later one");
        }
        item[0].last = last[0].last;
      }
      ranges.insert(ranges.end(), item.begin(), item.end());
    }
    return is_negated ? Negate(ranges) : ranges;
  }

  // A literal or an escape.
  absl::StatusOr<Ranges> ParseCharacter() {
    const bool is_escaped = Take('\\');
    const char32_t code = Take();
    if (code == kEnd) return Error("the pattern ends in a backslash");
    if (!is_escaped || IsPunctuation(code)) return Ranges{{code, code}};
    const Ranges digits = {{'0', '9'}};
    const Ranges word = {{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}};
    const Ranges space = {{' ', ' '}};
    if (code == 'd' || code == 'D') return code == 'd' ? digits : Negate(digits);
    if (code == 'w' || code == 'W') return code == 'w' ? word : Negate(word);
    if (code == 's' || code == 'S') return code == 's' ? space : Negate(space);
    if (code == 'u') return ParseCodePoint();
    return Error("the escapes are \\d, \\w, \\s, their capitals, \\uXXXX and punctuation");
  }

  absl::StatusOr<Ranges> ParseCodePoint() {
    constexpr std::u32string_view kHex = U"0123456789abcdef0123456789ABCDEF";
    char32_t code = 0;
    for (int i = 0; i < 4; ++i) {
      if (!PeekAny(kHex)) return Error("\\u takes four hex digits");
      code = code << 4 | kHex.find(Take()) % 16;
    }
    return Ranges{{code, code}};
  }

  std::u32string_view pattern_;
  size_t next_ = 0;
};

}  // namespace

absl::StatusOr<RegexNode> ParseRegex(std::string_view pattern) {
  RIFFLE_ASSIGN_OR_RETURN(const std::u32string codes, DecodeSetting("pattern", pattern));
  if (codes.size() > kMaxPatternLength) {
    return BadSetting("pattern", "is too large: it has more than 2048 characters");
  }
  return Parser(codes).ParseAll();
}

}  // namespace riffle
