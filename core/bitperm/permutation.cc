#include "core/bitperm/permutation.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/status_macros.h"

namespace riffle::bitperm {
namespace {

constexpr int kMinBits = 8;
constexpr int kMaxBits = 128;

std::string OutOfRange(int index, int count) {
  return absl::StrCat("index ", index, " is outside 0 to ", count - 1);
}

// Names the first entry that is wrong, and the first index that is missing.
absl::Status CheckEachIndexOnce(std::span<const int> sources, int count) {
  std::vector<std::string> faults;
  std::vector<bool> is_seen(count);
  for (const int index : sources) {
    if (index < 0 || index >= count) {
      if (faults.empty()) faults.push_back(OutOfRange(index, count));
      continue;
    }
    if (is_seen[index] && faults.empty()) {
      faults.push_back(absl::StrCat("index ", index, " is repeated"));
    }
    is_seen[index] = true;
  }
  const auto missing = std::find(is_seen.begin(), is_seen.end(), false);
  if (missing != is_seen.end()) {
    faults.push_back(absl::StrCat("index ", missing - is_seen.begin(), " is missing"));
  }
  if (faults.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("not a permutation: ", absl::StrJoin(faults, ", and ")));
}

absl::Status CheckSizes(int64_t outputs, int64_t inputs, int subword_bits) {
  if (subword_bits < 1 || subword_bits > 64 || !std::has_single_bit<unsigned>(subword_bits)) {
    return absl::InvalidArgumentError(
        absl::StrCat("a subword has 1, 2, 4, 8, 16, 32 or 64 bits, not ", subword_bits));
  }
  if (outputs == 0) return absl::InvalidArgumentError("the list is empty");
  if (inputs < 1) return absl::InvalidArgumentError("the input needs at least one subword");
  const int64_t bits = std::max(outputs, inputs) * subword_bits;
  if (bits < kMinBits || bits > kMaxBits) {
    return absl::InvalidArgumentError(
        absl::StrCat("a permutation covers ", kMinBits, " to ", kMaxBits, " bits, not ", bits));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Permutation> Permutation::Create(std::span<const int> sources, int subword_bits) {
  const int count = static_cast<int>(sources.size());
  RIFFLE_RETURN_IF_ERROR(CheckEachIndexOnce(sources, count));
  return CreateWithRepetitions(sources, count, subword_bits);
}

absl::StatusOr<Permutation> Permutation::CreateWithRepetitions(std::span<const int> sources,
                                                               int input_subwords,
                                                               int subword_bits) {
  RIFFLE_RETURN_IF_ERROR(CheckSizes(std::ssize(sources), input_subwords, subword_bits));
  for (const int index : sources) {
    if (index < 0 || index >= input_subwords) {
      return absl::InvalidArgumentError(OutOfRange(index, input_subwords));
    }
  }
  Permutation result;
  result.one_to_one_ = CheckEachIndexOnce(sources, input_subwords);
  const int input_bits = input_subwords * subword_bits;
  const int output_bits = static_cast<int>(sources.size()) * subword_bits;

  const int word_bits = std::bit_ceil<unsigned>(std::max(input_bits, output_bits));
  result.word_sources_.reserve(word_bits);
  for (int bit = 0; bit < word_bits - output_bits; ++bit) {
    result.word_sources_.push_back(result.one_to_one_.ok() ? bit : kZero);
  }
  for (const int index : sources) {
    const int first = word_bits - input_bits + index * subword_bits;
    for (int bit = 0; bit < subword_bits; ++bit) result.word_sources_.push_back(first + bit);
  }
  return result;
}

absl::StatusOr<Permutation> Permutation::Inverse() const {
  RIFFLE_RETURN_IF_ERROR(WithContext("there is no inverse", one_to_one_));
  Permutation inverse = *this;
  for (int bit = 0; bit < word_bits(); ++bit) inverse.word_sources_[word_sources_[bit]] = bit;
  return inverse;
}

}  // namespace riffle::bitperm
