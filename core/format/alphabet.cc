// A string over any one alphabet, read as a numeral.

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/format/characters.h"
#include "core/format/factories.h"
#include "core/format/kept_ends.h"
#include "core/math/mixed_radix.h"

namespace riffle {
namespace {

constexpr std::string_view kUnits = "characters from the alphabet";
constexpr size_t kMaxRadix = 1 << 16;  // FF1's.

using Indexes = absl::flat_hash_map<char32_t, uint32_t>;

class AlphabetFormat final : public Format {
 public:
  AlphabetFormat(KeptEnds ends, std::u32string alphabet, Indexes indexes, std::u32string separators)
      : ends_(ends),
        alphabet_(std::move(alphabet)),
        indexes_(std::move(indexes)),
        separators_(std::move(separators)),
        widest_(Utf8Bytes(std::ranges::max(alphabet_))) {}

  std::string_view name() const override { return "alphabet"; }
  bool TakesAnyLength() const override { return true; }
  std::optional<uint32_t> Radix() const override { return alphabet_.size(); }

  std::vector<std::string> Settings() const override {
    return ends_.Settings()
        .Add("alphabet", ToUtf8(alphabet_))
        .Add("separators", ToUtf8(separators_))
        .Sorted();
  }

  TokenTraits Traits() const override {
    const char32_t lowest_digit = ends_.first > 0 ? '0' : '1';
    TokenTraits traits{.keeps_json_number = true};
    for (const char32_t code : SortedSet(alphabet_)) {
      if (code < lowest_digit || code > '9') traits.keeps_json_number = false;
      if (!IsWindows1252(code)) traits.keeps_windows_1252 = false;
      if (IsPunctuation(code)) traits.new_punctuation += static_cast<char>(code);
    }
    traits.may_start_formula =
        ends_.first == 0 && alphabet_.find_first_of(kFormulaStarts) != std::u32string::npos;
    return traits;
  }

  FormatDescription Describe() const override {
    std::string example;
    for (size_t i = 0; i < ends_.total() + 8; ++i) {
      AppendUtf8(alphabet_[i % alphabet_.size()], example);
    }
    return {"The length and the separators stay in the clear." + ends_.Sentence(kUnits),
            absl::StrCat("every string of as many hidden characters, from an alphabet of ",
                         alphabet_.size()),
            example};
  }

  MaybeError Split(Direction /*direction*/, std::string_view value, Ranked& out) const override {
    Places places;
    if (MaybeError error = Read(value, places)) return error;
    if (MaybeError error = ends_.Check(places.size(), kUnits)) return error;
    ReadPlaces(ends_.Hidden(std::span(places)), out.rank, out.domain.n);
    out.domain.is_shared = !ends_.any();
    if (ends_.any()) {
      out.domain.kept = absl::StrCat(Spell(std::span(places).first(ends_.first)), ":",
                                     Spell(std::span(places).last(ends_.last)));
    }
    return std::nullopt;
  }

  std::string Join(Direction /*direction*/, std::string_view value,
                   const Ranked& ranked) const override {
    Places places;
    Read(value, places);
    WritePlaces(ranked.rank, ends_.Hidden(std::span(places)));
    std::string text;
    const Place* place = places.data();
    for (size_t offset = 0; offset < value.size();) {
      const auto [code, bytes] = CharacterAt(value, offset);
      AppendUtf8(indexes_.contains(code) ? alphabet_[(place++)->digit] : code, text);
      offset += bytes;
    }
    return text;
  }

  absl::StatusOr<Domain> NamedDomain(std::string_view name) const override {
    if (ends_.any()) return Format::NamedDomain(name);
    size_t length = 0;
    if (!absl::SimpleAtoi(name, &length) || length < 1 || length > 64) {
      return absl::InvalidArgumentError("a domain of this format is a length, such as 6");
    }
    return Domain{"", Natural::Power(alphabet_.size(), length), true};
  }

 private:
  MaybeError Read(std::string_view value, Places& out) const {
    const std::string_view core = indexes_.contains(' ') ? value : TrimSpaces(value);
    const size_t start = OffsetIn(value, core);
    size_t longest = value.size();
    for (size_t offset = start; offset < start + core.size();) {
      const auto [code, bytes] = CharacterAt(value, offset);
      if (const auto found = indexes_.find(code); found != indexes_.end()) {
        out.push_back({found->second, static_cast<uint32_t>(alphabet_.size())});
        longest += widest_ - bytes;
      } else if (!std::ranges::binary_search(separators_, code)) {
        return BadCharacter(value, offset, "is not in the alphabet or the separators");
      }
      offset += bytes;
    }
    return CheckRoom(longest);
  }

  std::string Spell(std::span<const Place> places) const {
    std::string text;
    for (const Place& place : places) AppendUtf8(alphabet_[place.digit], text);
    return text;
  }

  KeptEnds ends_;
  std::u32string alphabet_;
  Indexes indexes_;
  std::u32string separators_;  // Sorted.
  size_t widest_;              // The most bytes in a character of the alphabet.
};

}  // namespace

FormatOrError MakeAlphabetFormat(const FormatOptions& options) {
  RIFFLE_ASSIGN_OR_RETURN(const KeptEnds ends, KeptEnds::From(options));
  RIFFLE_ASSIGN_OR_RETURN(std::u32string alphabet, DecodeSetting("alphabet", *options.alphabet));
  RIFFLE_ASSIGN_OR_RETURN(const std::u32string separators,
                          DecodeSetting("separators", options.separators.value_or("")));
  if (alphabet.size() < 2 || alphabet.size() > kMaxRadix) {
    return BadSetting("alphabet", "must have 2 to 65536 characters");
  }
  Indexes indexes;
  for (uint32_t i = 0; i < alphabet.size(); ++i) {
    if (!indexes.emplace(alphabet[i], i).second) {
      return BadSetting(
          "alphabet",
          absl::StrCat("character ", i + 1, " is a repeat; list each one once, with no ranges"));
    }
  }
  for (size_t i = 0; i < separators.size(); ++i) {
    if (indexes.contains(separators[i])) {
      return BadSetting("separators", absl::StrCat("character ", i + 1, " is in the alphabet"));
    }
  }
  return std::make_unique<AlphabetFormat>(ends, std::move(alphabet), std::move(indexes),
                                          SortedSet(separators));
}

}  // namespace riffle
