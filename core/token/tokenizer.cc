#include "core/token/tokenizer.h"

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace riffle {
namespace {

ValueError TooLong(std::string_view what, size_t limit) {
  return {Reason::kTooLong, absl::StrCat("the ", what, " is over the limit of ", limit, " bytes")};
}

MaybeError CheckInput(const TokenInput& input, bool constant_time) {
  const Profile& profile = *input.profile;
  if (input.value.empty()) return ValueError{Reason::kEmptyValue, "the value is empty"};
  if (input.value.size() > Format::kMaxValueBytes) return TooLong("value", Format::kMaxValueBytes);
  if (input.tweak.size() > kMaxTweakBytes) return TooLong("tweak", kMaxTweakBytes);
  if (profile.settings().takes_tweak && input.tweak.empty()) {
    return ValueError{Reason::kMissingTweak,
                      absl::StrCat("profile ", profile.name(), " needs a tweak")};
  }
  if (!profile.settings().takes_tweak && !input.tweak.empty()) {
    return ValueError{Reason::kUnexpectedTweak,
                      absl::StrCat("profile ", profile.name(), " takes no tweak; see takes_tweak")};
  }
  if (constant_time && !profile.format().IsConstantTime()) {
    return ValueError{Reason::kConstantTimeUnavailable,
                      absl::StrCat("profile ", profile.name(), " has no constant-time mode")};
  }
  return std::nullopt;
}

}  // namespace

Tokenizer::Tokenizer(Direction direction, std::vector<TokenInput> inputs, CacheStore* caches,
                     bool constant_time)
    : direction_(direction),
      constant_time_(constant_time),
      inputs_(std::move(inputs)),
      permuter_(direction, caches) {
  // Copying an empty output is several times quicker than zeroing each one.
  const TokenOutput empty;
  outputs_.assign(inputs_.size(), empty);
}

absl::Status Tokenizer::Run(Allowance& allowance) {
  for (; started_ < inputs_.size(); ++started_) RIFFLE_RETURN_IF_ERROR(Start(started_, allowance));
  groups_by_key_.clear();
  for (; !groups_.empty(); groups_.pop_front()) {
    RIFFLE_RETURN_IF_ERROR(Finish(groups_.front(), allowance));
  }
  return absl::OkStatus();
}

MaybeError Tokenizer::Split(const TokenInput& input, Ranked& ranked, std::string_view& tweak) {
  const Profile& profile = *input.profile;
  if (MaybeError error = CheckInput(input, IsConstantTime(input))) return error;
  if (profile.settings().hex_tweak) {
    if (!absl::HexStringToBytes(input.tweak, &decoded_tweak_)) {
      return ValueError{Reason::kUnexpectedTweak, "the tweak is not hex"};
    }
    tweak = decoded_tweak_;
  }
  if (MaybeError error = profile.format().Split(direction_, input.value, ranked)) return error;
  return Permutation::CheckDomain(profile.EngineFor(ranked.domain), ranked.domain.n,
                                  IsConstantTime(input));
}

// Puts a value in its group, or finishes it if it has none or is the only input.
absl::Status Tokenizer::Start(size_t index, Allowance& allowance) {
  const TokenInput& input = inputs_[index];
  TokenOutput& output = outputs_[index];
  const size_t bytes = std::min(input.value.size(), Format::kMaxValueBytes);
  RIFFLE_RETURN_IF_ERROR(
      allowance.Spend(input.profile->format().CostNs(static_cast<double>(bytes))));
  Ranked& ranked = ranked_;
  ranked.Clear();
  std::string_view tweak = input.tweak;
  output.error = Split(input, ranked, tweak);
  if (output.error.has_value()) return absl::OkStatus();
  output.engine = input.profile->EngineFor(ranked.domain);
  if (inputs_.size() > 1 && ranked.domain.is_shared && ranked.domain.n.is_word()) {
    Group& group = GroupFor(input, ranked, tweak);
    group.indexes.push_back(index);
    group.ranks.push_back(ranked.rank.word());
    return absl::OkStatus();
  }
  // Kept characters rarely repeat, and comparing them would reveal when they do.
  RIFFLE_RETURN_IF_ERROR(permuter_.ApplyToOne(
      input.profile->PermutationFor(*input.key, ranked.domain, tweak, IsConstantTime(input)),
      ranked.rank, allowance));
  output.value = input.profile->format().Join(direction_, input.value, ranked);
  return absl::OkStatus();
}

Tokenizer::Group& Tokenizer::GroupFor(const TokenInput& input, const Ranked& ranked,
                                      std::string_view tweak) {
  const uint64_t n = ranked.domain.n.word();
  if (!groups_.empty()) {
    // Most batches are one group, and comparing is quicker than hashing.
    Group& last = groups_.back();
    const TokenInput& first = inputs_[last.indexes.front()];
    if (first.profile == input.profile && first.key == input.key && last.tweak == tweak &&
        last.ranked.domain.kept == ranked.domain.kept && last.ranked.domain.n.word() == n) {
      return last;
    }
  }
  const auto found =
      groups_by_key_.find(GroupKey(input.profile, input.key, tweak, ranked.domain.kept, n));
  if (found != groups_by_key_.end()) return *found->second;
  Group& group = groups_.emplace_back(Group{ranked, std::string(tweak)});
  groups_by_key_[{input.profile, input.key, group.tweak, group.ranked.domain.kept, n}] = &group;
  return group;
}

absl::Status Tokenizer::Finish(Group& group, Allowance& allowance) {
  const TokenInput& first = inputs_[group.indexes.front()];
  RIFFLE_RETURN_IF_ERROR(
      permuter_.Apply(first.profile->PermutationFor(*first.key, group.ranked.domain, group.tweak,
                                                    IsConstantTime(first)),
                      group.ranks, group.progress, allowance));
  for (size_t i = 0; i < group.indexes.size(); ++i) {
    const uint32_t index = group.indexes[i];
    group.ranked.rank = group.ranks[i];
    outputs_[index].value =
        first.profile->format().Join(direction_, inputs_[index].value, group.ranked);
  }
  return absl::OkStatus();
}

}  // namespace riffle
