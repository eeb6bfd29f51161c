#ifndef RIFFLE_CORE_BITPERM_PERMUTATION_H_
#define RIFFLE_CORE_BITPERM_PERMUTATION_H_

#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace riffle::bitperm {

// A checked rearrangement of the bits of a value, numbered as in Lee, Shi and
// Yang, "Efficient Permutation Instructions for Fast Software Cryptography": bit 0
// is the leftmost, and entry i of a list names the source of result bit i.
//
// A value sits at the low end of a word of 8, 16, 32, 64 or 128 bits: the
// narrowest that holds the input and the output. Any bits of the word above the
// input must be zero.
//
// All of this library treats the permutation as public and the data as secret.
class Permutation {
 public:
  // In word_sources(), a result bit that is always zero.
  static constexpr int kZero = -1;

  // Create takes a list of subwords of `subword_bits` each, a power of two up to
  // 64, that make 8 to 128 bits in all. If the list is not a permutation, the
  // InvalidArgument error names an index that is repeated, missing or too large.
  static absl::StatusOr<Permutation> Create(std::span<const int> sources, int subword_bits = 1);

  // CreateWithRepetitions is like Create, but the input has `input_subwords`
  // subwords, and the list may name each any number of times.
  static absl::StatusOr<Permutation> CreateWithRepetitions(std::span<const int> sources,
                                                           int input_subwords,
                                                           int subword_bits = 1);

  // CheckOneToOne returns the error that Create would give for the list, if any.
  const absl::Status& CheckOneToOne() const { return one_to_one_; }

  // Inverse fails if the list repeats or omits an index.
  absl::StatusOr<Permutation> Inverse() const;

  int word_bits() const { return static_cast<int>(word_sources_.size()); }

  // The list for the whole word, bit by bit. The bits above the output stay in
  // place if the list is one to one, and are otherwise kZero.
  std::span<const int> word_sources() const { return word_sources_; }

 private:
  Permutation() = default;

  std::vector<int> word_sources_;
  absl::Status one_to_one_;
};

}  // namespace riffle::bitperm

#endif  // RIFFLE_CORE_BITPERM_PERMUTATION_H_
