// Secrets as Valgrind sees them, for a riffle_valgrind_test.
//
// Valgrind follows undefined bits through a program, and reports each branch and
// each address that depends on one. So if secrets are marked undefined, every
// report is a leak. Linking this library also makes ct::Declassify mark its
// value as defined.
//
//   MarkSecret(key.Expose());
//   EXPECT_EQ(CountLeaks([&] { Encrypt(key, block); }), 0U);
//   MarkPublic(block);
//   EXPECT_EQ(block, expected);
//
// A report outside CountLeaks fails the test.
//
// WARNING: Valgrind does not report a division or a conditional move.

#ifndef RIFFLE_CORE_TESTING_VALGRIND_SECRETS_H_
#define RIFFLE_CORE_TESTING_VALGRIND_SECRETS_H_

#include <cstddef>
#include <ranges>
#include <span>
#include <type_traits>

#include "absl/functional/function_ref.h"

namespace riffle {

// These change what Valgrind thinks of the bytes, and not the bytes.
void MarkSecret(const void* data, size_t size);
void MarkPublic(const void* data, size_t size);

// IsSecret returns whether any of the bits follows from a secret. A test uses it
// to show that the secrets that it marked did reach the result.
bool IsSecret(const void* data, size_t size);

// BytesOf returns the elements of a contiguous range, or else the object itself.
template <typename T>
std::span<const std::byte> BytesOf(const T& object) {
  if constexpr (std::ranges::contiguous_range<T>) {
    return std::as_bytes(std::span(object));
  } else {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>);
    return std::as_bytes(std::span(&object, 1));
  }
}

// WARNING: the compiler may keep the value of a `const` local in a register,
// where marking its memory has no effect.
void MarkSecret(const auto& object) { MarkSecret(BytesOf(object).data(), BytesOf(object).size()); }
void MarkPublic(const auto& object) { MarkPublic(BytesOf(object).data(), BytesOf(object).size()); }
bool IsSecret(const auto& object) {
  return IsSecret(BytesOf(object).data(), BytesOf(object).size());
}

// CountLeaks calls `work`, and returns how many times Valgrind objected. The
// test's log shows where. Calls do not nest.
[[nodiscard]] size_t CountLeaks(absl::FunctionRef<void()> work);

// CountExpectedLeaks is the same for variable-time code, whose many reports would
// bury a real one. They are left out of the log.
size_t CountExpectedLeaks(absl::FunctionRef<void()> work);

}  // namespace riffle

#endif  // RIFFLE_CORE_TESTING_VALGRIND_SECRETS_H_
