#ifndef RIFFLE_CORE_SIMPIRA_SIMPIRA_H_
#define RIFFLE_CORE_SIMPIRA_SIMPIRA_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "core/aes/backend.h"
#include "core/aes/round_keys.h"
#include "core/base/direction.h"

namespace riffle {

// Simpira v2 (Gueron and Mouha, ePrint 2016/122): a public permutation of 16 b
// bytes, on the process's ActiveBackend. No branch or address depends on the
// data. Immutable, so any number of threads may share one.
//
// WARNING: it has no key, so it hides nothing. WideBlockCipher adds one.
class Simpira {
 public:
  // The designers' limit.
  static constexpr size_t kMaxB = 65536;

  // Create returns InvalidArgument unless `b` is from 1 to kMaxB.
  static absl::StatusOr<Simpira> Create(size_t b);

  // The bytes in one input.
  size_t size() const { return b_ * kAesBlockBytes; }

  // Apply permutes size() bytes in place at each of `inputs`, which need no
  // alignment and must not overlap. A few dozen inputs at once fill the CPU's
  // AES units, and take little longer than one.
  void Apply(Direction direction, std::span<uint8_t* const> inputs) const;

 private:
  Simpira(size_t b, AesBackend backend) : b_(b), backend_(backend) {}

  size_t b_;
  AesBackend backend_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_SIMPIRA_SIMPIRA_H_
