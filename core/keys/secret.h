#ifndef RIFFLE_CORE_KEYS_SECRET_H_
#define RIFFLE_CORE_KEYS_SECRET_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/statusor.h"

namespace riffle {

// Wipe zeroes memory in a way that the compiler cannot remove.
void Wipe(void* data, size_t size);

// A key of up to 64 bytes, held inline and wiped when it is destroyed or moved
// from. It cannot be printed or copied by accident: its bytes are reached only
// through methods named Expose*, so a search finds every use.
class Secret {
 public:
  static constexpr size_t kMaxSize = 64;

  // Random returns `size` bytes from the operating system.
  static absl::StatusOr<Secret> Random(size_t size);

  // `size` zero bytes, to be filled through ExposeForWriting.
  explicit Secret(size_t size);
  explicit Secret(std::span<const uint8_t> bytes);

  Secret(Secret&& other) noexcept;
  Secret& operator=(Secret&& other) noexcept;
  ~Secret() { Clear(); }

  Secret Clone() const { return Secret(Expose()); }
  size_t size() const { return size_; }

  std::span<const uint8_t> Expose() const { return {bytes_.data(), size_}; }
  std::span<uint8_t> ExposeForWriting() { return {bytes_.data(), size_}; }

  // Takes the same time wherever two secrets of one size differ.
  bool operator==(const Secret& other) const;

 private:
  void Clear();

  std::array<uint8_t, kMaxSize> bytes_{};
  size_t size_;
};

// Zeroed memory for key material of any size, such as a cache's counters. It is
// wiped when freed. A large buffer is left out of core dumps and asks for huge
// pages, because TLB misses would dominate random reads from it.
class SecretBuffer {
 public:
  static absl::StatusOr<SecretBuffer> Allocate(size_t size);

  SecretBuffer(SecretBuffer&& other) noexcept;
  SecretBuffer& operator=(SecretBuffer&&) = delete;
  ~SecretBuffer();

  // Aligned for any scalar type.
  std::byte* ExposeForWriting() { return data_; }
  size_t size() const { return size_; }

 private:
  SecretBuffer(std::byte* data, size_t size) : data_(data), size_(size) {}

  std::byte* data_;
  size_t size_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_KEYS_SECRET_H_
