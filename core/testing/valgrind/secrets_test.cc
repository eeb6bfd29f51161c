#include "core/testing/valgrind/secrets.h"

#include <array>
#include <cstdint>

#include "core/aes/aes.h"
#include "core/base/constant_time.h"
#include "core/testing/testing.h"

namespace riffle {
namespace {

void BranchOn(uint64_t value) {
  if (value > 2) asm volatile("nop");
}

TEST(SecretsTest, ABranchLeaksEveryTimeUnlessDeclassified) {
  uint64_t value = 3;
  EXPECT_EQ(CountLeaks([&] { BranchOn(value); }), 0U);
  MarkSecret(value);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(CountLeaks([&] { BranchOn(value); }), 1U);
  EXPECT_EQ(CountLeaks([&] { BranchOn(ct::Declassify(value)); }), 0U);
  EXPECT_TRUE(IsSecret(value));
  MarkPublic(value);
  EXPECT_FALSE(IsSecret(value));
}

TEST(SecretsTest, AnAddressLeaksButASelectDoesNot) {
  std::array<uint64_t, 2> table = {5, 7};
  uint64_t index = 1;
  uint64_t entry = 0;
  MarkSecret(index);
  EXPECT_EQ(CountLeaks([&] { entry = table[index]; }), 1U);
  EXPECT_EQ(CountLeaks([&] { entry = ct::Select(ct::FromBit(index), table[1], table[0]); }), 0U);
  MarkPublic(entry);
  EXPECT_EQ(entry, 7U);
}

TEST(SecretsTest, AesLeaksNeitherKeyNorData) {
  for (const size_t key_bytes : {16, 24, 32}) {
    Secret key(key_bytes);
    std::array<AesBlock, 30> blocks{};
    MarkSecret(key.Expose());
    EXPECT_EQ(CountLeaks([&] { Aes::Create(key)->Keystream(0, blocks); }), 0U);
    EXPECT_TRUE(IsSecret(blocks));
    EXPECT_EQ(CountLeaks([&] { Aes::Create(key)->Encrypt(blocks); }), 0U);
  }
}

}  // namespace
}  // namespace riffle
