#ifndef RIFFLE_CORE_SPRING_EXPANDED_KEY_H_
#define RIFFLE_CORE_SPRING_EXPANDED_KEY_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "core/keys/secret.h"
#include "core/spring/kernel.h"

namespace riffle::spring {

// ActiveKernel returns the kernel of the path that SpringPathName describes.
const Kernel& ActiveKernel();

// What a key is for, which decides what is computed from its elements in advance.
struct KeyShape {
  SpringVariant variant;
  size_t input_bytes;
  bool is_for_counter;
};

// A SPRING key in the form that the ActiveKernel takes. Immutable, and wiped when
// it is destroyed.
class ExpandedKey {
 public:
  using Shared = std::shared_ptr<const ExpandedKey>;

  static absl::StatusOr<Shared> FromSeed(const Secret& seed, KeyShape shape);
  // FromElements takes what a seed expands to.
  static absl::StatusOr<Shared> FromElements(std::span<const uint8_t> elements, KeyShape shape);

  // SizeFor returns the memory that a key of this shape holds.
  static size_t SizeFor(KeyShape shape);

  const Key& Expose() const { return key_; }
  SpringVariant variant() const { return key_.variant; }
  size_t input_bytes() const { return key_.input_bytes; }
  size_t size() const { return sizeof(*this) + buffer_.size(); }

 private:
  ExpandedKey(SecretBuffer buffer, std::span<const uint8_t> elements, KeyShape shape);

  SecretBuffer buffer_;
  Key key_;  // Points into the buffer.
};

}  // namespace riffle::spring

#endif  // RIFFLE_CORE_SPRING_EXPANDED_KEY_H_
