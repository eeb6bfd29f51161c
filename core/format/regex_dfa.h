#ifndef RIFFLE_CORE_FORMAT_REGEX_DFA_H_
#define RIFFLE_CORE_FORMAT_REGEX_DFA_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/format/regex_parser.h"
#include "core/math/natural.h"

namespace riffle {

// A pattern's deterministic automaton, with a count of the matches of each length
// from each state. It ranks a match among those of its length, by code point, so
// a rank depends on what the pattern matches and not on how it is written or built.
class RegexDfa {
 public:
  struct Edge {
    CodeRange range;
    uint32_t target;
  };
  struct State {
    std::vector<Edge> edges;  // Ascending and disjoint.
    bool accepts = false;
  };

  // Create takes bounded time and memory, and refuses a pattern that needs more.
  static absl::StatusOr<RegexDfa> Create(const RegexNode& root);

  // The first is the start. Each lies on the way to a match.
  std::span<const State> states() const { return states_; }

  // Step returns the edge that `code` takes from `state`, or null.
  const Edge* Step(uint32_t state, char32_t code) const;

  // Count returns how many matches have `length` characters, at most kMaxMatchLength.
  const Natural& Count(size_t length) const { return Count(0, length); }
  // `match` must be one, of at most kMaxMatchLength characters.
  Natural Rank(std::u32string_view match) const;
  // `rank` must be below Count(length).
  std::u32string Unrank(size_t length, Natural rank) const;

 private:
  RegexDfa() = default;

  bool CountMatches();
  const Natural& Count(uint32_t state, size_t length) const {
    return counts_[length * states_.size() + state];
  }

  std::vector<State> states_;
  std::vector<Natural> counts_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_REGEX_DFA_H_
