#include "core/format/regex_dfa.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/format/settings.h"

// Thompson's construction, the subset construction, then the counting of Goldberg
// and Sipser. The limits decide only whether a pattern loads, so they may grow but
// must never shrink.

namespace riffle {
namespace {

constexpr size_t kMaxExpandedNodes = 20'000;
constexpr size_t kMaxStates = 2048;
// With kMaxMatchLength, this bounds the work for one value.
constexpr size_t kMaxEdgesOfState = 128;
constexpr size_t kMaxSubsetSteps = 10'000'000;
// Of big integers made while counting, which bounds the table's memory too.
constexpr size_t kMaxCountingBytes = size_t{64} << 20;
constexpr size_t kBytesOfBigInteger = 128;  // Its digits aside.

using States = std::vector<RegexDfa::State>;

absl::Status TooLarge(std::string_view why) {
  return BadSetting("pattern", absl::StrCat("is too large: ", why));
}

class Nfa {
 public:
  // Either consumes a character of `set` and goes to `next[0]`, or goes to any of
  // `next` for free.
  struct Node {
    const std::vector<CodeRange>* set = nullptr;
    std::vector<uint32_t> next;
  };
  static constexpr uint32_t kAccept = 0;

  explicit Nfa(const RegexNode& root) : nodes_(1) { start_ = Compile(root, kAccept); }

  bool is_complete() const { return expanded_ <= kMaxExpandedNodes; }
  const std::vector<Node>& nodes() const { return nodes_; }
  uint32_t start() const { return start_; }

 private:
  uint32_t Add(Node node) {
    nodes_.push_back(std::move(node));
    return nodes_.size() - 1;
  }

  // Returns a node that matches `regex` and then goes on to `next`.
  uint32_t Compile(const RegexNode& regex, uint32_t next) {
    if (++expanded_ > kMaxExpandedNodes) return next;
    switch (regex.kind) {
      case RegexNode::Kind::kSet:
        return Add({&regex.ranges, {next}});
      case RegexNode::Kind::kSequence:
        for (size_t i = regex.children.size(); i-- > 0;) next = Compile(regex.children[i], next);
        return next;
      case RegexNode::Kind::kChoice: {
        Node choice;
        for (const RegexNode& child : regex.children) choice.next.push_back(Compile(child, next));
        return Add(std::move(choice));
      }
      case RegexNode::Kind::kRepeat:
        return CompileRepeat(regex, next);
    }
    return next;
  }

  uint32_t CompileRepeat(const RegexNode& regex, uint32_t next) {
    const RegexNode& body = regex.children[0];
    uint32_t start = next;
    if (regex.max.has_value()) {
      for (size_t i = regex.min; i < *regex.max; ++i) {
        start = Add({nullptr, {Compile(body, start), next}});
      }
    } else {
      start = Add({});
      const uint32_t again = Compile(body, start);
      nodes_[start].next = {again, next};
    }
    for (size_t i = 0; i < regex.min; ++i) start = Compile(body, start);
    return start;
  }

  std::vector<Node> nodes_;
  size_t expanded_ = 0;
  uint32_t start_;
};

class SubsetBuilder {
 public:
  explicit SubsetBuilder(const Nfa& nfa) : nfa_(nfa), seen_in_(nfa.nodes().size()) {}

  absl::StatusOr<States> Build() {
    StateFor({nfa_.start()});
    States states;
    while (states.size() < subsets_.size()) {
      states.push_back(MakeState(*subsets_[states.size()]));
      if (subsets_.size() > kMaxStates) return TooLarge("its automaton has over 2048 states");
      if (steps_ > kMaxSubsetSteps) return TooLarge("its automaton takes too long to build");
      if (states.back().edges.size() > kMaxEdgesOfState) {
        return TooLarge("one position has over 128 ranges of characters");
      }
    }
    return states;
  }

 private:
  // The nodes that consume or accept, in ascending order.
  using Subset = std::vector<uint32_t>;

  // Returns the state for all that `pending` reaches for free.
  uint32_t StateFor(std::vector<uint32_t> pending) {
    ++search_;
    Subset subset;
    for (; !pending.empty(); ++steps_) {
      const uint32_t index = pending.back();
      pending.pop_back();
      if (std::exchange(seen_in_[index], search_) == search_) continue;
      const Nfa::Node& node = nfa_.nodes()[index];
      if (node.set != nullptr || index == Nfa::kAccept) {
        subset.push_back(index);
      } else {
        pending.insert(pending.end(), node.next.begin(), node.next.end());
      }
    }
    std::ranges::sort(subset);
    const auto [entry, is_new] = states_.emplace(std::move(subset), subsets_.size());
    if (is_new) subsets_.push_back(&entry->first);
    return entry->second;
  }

  RegexDfa::State MakeState(const Subset& subset) {
    RegexDfa::State state{.accepts = subset.front() == Nfa::kAccept};
    const auto consumers = std::span(subset).subspan(state.accepts ? 1 : 0);
    // All the characters from one bound to the next go the same way.
    std::vector<char32_t> bounds;
    for (const uint32_t index : consumers) {
      for (const CodeRange range : *nfa_.nodes()[index].set) {
        bounds.push_back(range.first);
        bounds.push_back(range.last + 1);
      }
    }
    const size_t ranges = bounds.size() / 2;
    steps_ += bounds.size();
    if (steps_ > kMaxSubsetSteps) return state;
    std::ranges::sort(bounds);
    bounds.erase(std::unique(bounds.begin(), bounds.end()), bounds.end());
    for (size_t i = 0; i + 1 < bounds.size() && steps_ <= kMaxSubsetSteps; ++i) {
      steps_ += ranges;
      std::vector<uint32_t> next = After(consumers, bounds[i]);
      if (next.empty()) continue;
      const uint32_t target = StateFor(std::move(next));
      std::vector<RegexDfa::Edge>& edges = state.edges;
      if (edges.empty() || edges.back().target != target ||
          edges.back().range.last + 1 != bounds[i]) {
        edges.push_back({{bounds[i]}, target});
      }
      edges.back().range.last = bounds[i + 1] - 1;
    }
    return state;
  }

  std::vector<uint32_t> After(std::span<const uint32_t> consumers, char32_t code) const {
    std::vector<uint32_t> next;
    const auto holds = [&](CodeRange range) { return range.Holds(code); };
    for (const uint32_t index : consumers) {
      const Nfa::Node& node = nfa_.nodes()[index];
      if (std::ranges::any_of(*node.set, holds)) next.push_back(node.next[0]);
    }
    return next;
  }

  const Nfa& nfa_;
  std::map<Subset, uint32_t> states_;
  std::vector<const Subset*> subsets_;  // By state.
  std::vector<size_t> seen_in_;         // For each node, the last search that reached it.
  size_t search_ = 0;
  size_t steps_ = 0;
};

}  // namespace

absl::StatusOr<RegexDfa> RegexDfa::Create(const RegexNode& root) {
  const Nfa nfa(root);
  if (!nfa.is_complete()) return TooLarge("its repeats expand to over 20000 parts");
  RegexDfa dfa;
  RIFFLE_ASSIGN_OR_RETURN(dfa.states_, SubsetBuilder(nfa).Build());
  if (!dfa.CountMatches()) {
    return TooLarge("counting its matches takes over 64 MiB; bound its repeats");
  }
  return dfa;
}

bool RegexDfa::CountMatches() {
  // How many characters lead from each state to each other.
  std::vector<std::map<uint32_t, uint64_t>> ways(states_.size());
  counts_.reserve((kMaxMatchLength + 1) * states_.size());
  for (size_t state = 0; state < states_.size(); ++state) {
    for (const Edge& edge : states_[state].edges) ways[state][edge.target] += edge.range.size();
    counts_.emplace_back(states_[state].accepts ? 1 : 0);
  }
  size_t bytes = 0;
  for (size_t length = 1; length <= kMaxMatchLength; ++length) {
    for (size_t state = 0; state < states_.size(); ++state) {
      Natural count = 0;
      for (const auto& [target, characters] : ways[state]) {
        const Natural& rest = Count(target, length - 1);
        if (rest == 0) continue;
        count = count + rest * characters;
        if (!count.is_word()) bytes += kBytesOfBigInteger + count.BitLength() / 8;
      }
      if (bytes > kMaxCountingBytes) return false;
      counts_.push_back(std::move(count));
    }
  }
  return true;
}

const RegexDfa::Edge* RegexDfa::Step(uint32_t state, char32_t code) const {
  const std::vector<Edge>& edges = states_[state].edges;
  const auto edge =
      std::ranges::partition_point(edges, [&](const Edge& e) { return e.range.last < code; });
  return edge != edges.end() && edge->range.first <= code ? &*edge : nullptr;
}

Natural RegexDfa::Rank(std::u32string_view match) const {
  Natural rank = 0;
  uint32_t state = 0;
  for (size_t i = 0; i < match.size(); ++i) {
    // Add the matches that agree so far and have a lower character here.
    for (const Edge& edge : states_[state].edges) {
      const bool is_taken = match[i] <= edge.range.last;
      const uint64_t lower = is_taken ? match[i] - edge.range.first : edge.range.size();
      rank = rank + Count(edge.target, match.size() - 1 - i) * lower;
      if (!is_taken) continue;
      state = edge.target;
      break;
    }
  }
  return rank;
}

std::u32string RegexDfa::Unrank(size_t length, Natural rank) const {
  CHECK(rank < Count(length));
  std::u32string match;
  uint32_t state = 0;
  for (size_t rest = length; rest-- > 0;) {
    for (const Edge& edge : states_[state].edges) {
      const Natural& each = Count(edge.target, rest);
      if (const Natural all = each * edge.range.size(); rank >= all) {
        rank = rank - all;
        continue;
      }
      auto [index, remainder] = rank.DivMod(each);
      match += static_cast<char32_t>(edge.range.first + index.word());
      rank = std::move(remainder);
      state = edge.target;
      break;
    }
  }
  return match;
}

}  // namespace riffle
