#include "core/keys/secret.h"

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "core/testing/testing.h"

namespace riffle {
namespace {

TEST(SecretTest, LeavesNoBytesBehindWhenDestroyedOrMoved) {
  constexpr uint8_t kMark = 0xa7;
  alignas(Secret) std::array<uint8_t, sizeof(Secret)> storage = {};
  const auto marks = [&] {
    asm volatile("" : : "r"(storage.data()) : "memory");
    return std::ranges::count(storage, kMark);
  };
  for (const bool move : {false, true}) {
    auto* secret = new (storage.data()) Secret(32);
    std::ranges::fill(secret->ExposeForWriting(), kMark);
    ASSERT_EQ(marks(), 32);
    if (move) {
      const Secret moved = std::move(*secret);
      EXPECT_THAT(moved.Expose(), testing::Each(kMark));
      EXPECT_EQ(marks(), 0);
    }
    secret->~Secret();
    EXPECT_EQ(marks(), 0);
  }
}

TEST(SecretTest, ComparesBySizeAndContents) {
  ASSERT_OK_AND_ASSIGN(const Secret a, Secret::Random(32));
  ASSERT_OK_AND_ASSIGN(const Secret b, Secret::Random(32));
  EXPECT_TRUE(a == a.Clone());
  EXPECT_FALSE(a == b);
  EXPECT_FALSE(Secret(16) == Secret(32));
}

TEST(SecretBufferTest, StartsZeroedAtEverySize) {
  for (const size_t size : {1, 65'535, 65'536, 5'000'001}) {
    ASSERT_OK_AND_ASSIGN(SecretBuffer buffer, SecretBuffer::Allocate(size));
    const std::span bytes(buffer.ExposeForWriting(), buffer.size());
    EXPECT_EQ(static_cast<size_t>(std::ranges::count(bytes, std::byte{0})), size);
  }
}

}  // namespace
}  // namespace riffle
