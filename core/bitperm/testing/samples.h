// Permutations for tests and benchmarks.

#ifndef RIFFLE_CORE_BITPERM_TESTING_SAMPLES_H_
#define RIFFLE_CORE_BITPERM_TESTING_SAMPLES_H_

#include <algorithm>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/bitperm/permutation.h"
#include "core/bitperm/testing/reference.h"

namespace riffle::bitperm {

struct Sample {
  Permutation Create() const {
    return Permutation::CreateWithRepetitions(sources, inputs, subword_bits).value();
  }

  absl::uint128 Expected(absl::uint128 value) const {
    return reference::Permute(sources, inputs, subword_bits, value);
  }

  // Values that together give each input bit its own pattern, neither all zeros nor
  // all ones. Code that only moves bits is right if it is right on these.
  std::vector<absl::uint128> Probes() const {
    const int bits = inputs * subword_bits;
    std::vector<absl::uint128> probes = {0, absl::Uint128Max() >> (128 - bits)};
    for (int digit = 1; digit < bits; digit *= 2) {
      absl::uint128& probe = probes.emplace_back(0);
      for (int bit = 0; bit < bits; ++bit) probe |= absl::uint128{(bit & digit) != 0} << bit;
    }
    return probes;
  }

  std::string ToString() const {
    return absl::StrCat(absl::StrJoin(sources, ","), " of ", inputs, " x ", subword_bits, " bits");
  }

  std::vector<int> sources;
  int inputs = static_cast<int>(sources.size());
  int subword_bits = 1;
};

inline Sample Identity(int count, int subword_bits = 1) {
  std::vector<int> sources(count);
  std::iota(sources.begin(), sources.end(), 0);
  return {std::move(sources), count, subword_bits};
}

inline Sample Reversal(int count, int subword_bits = 1) {
  Sample sample = Identity(count, subword_bits);
  std::ranges::reverse(sample.sources);
  return sample;
}

inline Sample Rotation(int count, int distance) {
  Sample sample = Identity(count);
  std::ranges::rotate(sample.sources, sample.sources.begin() + distance);
  return sample;
}

inline Sample Shuffled(int count, int subword_bits, std::mt19937_64& random) {
  Sample sample = Identity(count, subword_bits);
  std::ranges::shuffle(sample.sources, random);
  return sample;
}

inline Sample WithRepetitions(int outputs, int inputs, int subword_bits, std::mt19937_64& random) {
  Sample sample = {std::vector<int>(outputs), inputs, subword_bits};
  for (int& source : sample.sources) source = static_cast<int>(random() % inputs);
  return sample;
}

inline Sample PaperExample() { return {{5, 0, 1, 2, 4, 3, 7, 6}}; }

// The tables of FIPS 46-3, which counts from 1.
inline Sample DesTable(std::vector<int> table, int inputs) {
  for (int& source : table) --source;
  return {std::move(table), inputs};
}

inline Sample DesInitialPermutation() {
  return DesTable(
      {58, 50, 42, 34, 26, 18, 10, 2,  60, 52, 44, 36, 28, 20, 12, 4,  62, 54, 46, 38, 30, 22,
       14, 6,  64, 56, 48, 40, 32, 24, 16, 8,  57, 49, 41, 33, 25, 17, 9,  1,  59, 51, 43, 35,
       27, 19, 11, 3,  61, 53, 45, 37, 29, 21, 13, 5,  63, 55, 47, 39, 31, 23, 15, 7},
      64);
}

inline Sample DesP() {
  return DesTable({16, 7, 20, 21, 29, 12, 28, 17, 1,  15, 23, 26, 5,  18, 31, 10,
                   2,  8, 24, 14, 32, 27, 3,  9,  19, 13, 30, 6,  22, 11, 4,  25},
                  32);
}

inline Sample DesExpansion() {
  return DesTable({32, 1,  2,  3,  4,  5,  4,  5,  6,  7,  8,  9,  8,  9,  10, 11,
                   12, 13, 12, 13, 14, 15, 16, 17, 16, 17, 18, 19, 20, 21, 20, 21,
                   22, 23, 24, 25, 24, 25, 26, 27, 28, 29, 28, 29, 30, 31, 32, 1},
                  32);
}

// A fixed list with every width, and every shape that takes a path of its own.
inline std::vector<Sample> Assortment() {
  std::vector<Sample> samples = {
      PaperExample(),  DesInitialPermutation(), DesP(),           DesExpansion(),
      Identity(8),     Identity(128),           Reversal(64),     Reversal(8, 8),
      Reversal(2, 64), Rotation(16, 3),         Rotation(64, 13), Rotation(128, 77)};
  std::mt19937_64 random(1);
  for (const int bits : {8, 16, 24, 32, 64, 100, 128}) samples.push_back(Shuffled(bits, 1, random));
  samples.push_back(Shuffled(16, 4, random));
  samples.push_back(Shuffled(16, 8, random));
  samples.push_back(WithRepetitions(8, 8, 1, random));
  samples.push_back(WithRepetitions(1, 16, 1, random));
  samples.push_back(WithRepetitions(5, 3, 8, random));
  samples.push_back(WithRepetitions(40, 128, 1, random));
  samples.push_back(WithRepetitions(128, 40, 1, random));
  samples.push_back(WithRepetitions(128, 128, 1, random));
  return samples;
}

}  // namespace riffle::bitperm

#endif  // RIFFLE_CORE_BITPERM_TESTING_SAMPLES_H_
