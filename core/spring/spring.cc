#include "core/spring/spring.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/spring/expanded_key.h"
#include "core/spring/kernel.h"

namespace riffle {
namespace {

using spring::ActiveKernel;
using spring::Bits;
using spring::Element;
using spring::ExpandedKey;
using spring::kBatch;

// For fewer inputs than this, summing each alone is quicker than a batch.
constexpr size_t kMinTableBatch = 18;

// Eight blocks of a keystream end on a byte's boundary, so it is made in such groups.
constexpr size_t kGroupBlocks = 8;

size_t GroupBytes(SpringVariant variant) { return variant == SpringVariant::kBch ? 64 : 127; }

size_t DivideUp(size_t a, size_t b) { return (a + b - 1) / b; }

spring::KeyShape CounterShape(SpringVariant variant) {
  return {.variant = variant, .input_bytes = spring::kMaxInputBytes, .is_for_counter = true};
}

// The intermediate results for a batch of blocks.
class Workspace {
 public:
  // `blocks` is how many will pass through in all. Only as many are wiped, as
  // wiping a whole batch would cost more than one output.
  explicit Workspace(size_t blocks)
      : used_(blocks >= kMinTableBatch
                  ? kBatch
                  : DivideUp(blocks, spring::kMaxAtOnce) * spring::kMaxAtOnce) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() {
    Wipe(sums, used_ * sizeof(Element));
    Wipe(rounded, used_ * sizeof(Bits));
    Wipe(mod2, used_ * sizeof(Bits));
  }

  // SPRING-CRT drops the constant coefficient, as the others fix it modulo 2.
  __uint128_t CrtOutput(size_t block) const {
    const Bits bits = rounded[block] ^ mod2[block];
    return (__uint128_t{bits[1]} << 64 | bits[0]) >> 1;
  }

  Element sums[kBatch];
  Bits rounded[kBatch];
  Bits mod2[kBatch];

 private:
  size_t used_;
};

void EvaluateBatch(const spring::Key& key, const uint8_t* inputs, size_t count, Workspace& work,
                   uint8_t* out) {
  const spring::Kernel& kernel = ActiveKernel();
  if (key.tables != nullptr && count >= kMinTableBatch) {
    kernel.sum_subsets(key, inputs, count, work.sums);
  } else {
    for (size_t i = 0; i < count; ++i) {
      kernel.sum_subset(key, inputs + i * key.input_bytes, work.sums[i]);
    }
  }
  kernel.round(work.sums, count, work.rounded);
  if (key.variant == SpringVariant::kBch) {
    kernel.apply_bch(work.rounded, count, out);
    return;
  }
  kernel.reduce_mod2(work.sums, count, work.mod2);
  for (size_t i = 0; i < count; ++i) {
    const __uint128_t output = work.CrtOutput(i);
    std::memcpy(out + i * sizeof(output), &output, sizeof(output));
  }
}

void Seek(const spring::Key& key, std::span<const uint8_t, kSpringNonceBytes> nonce, uint32_t block,
          Workspace& work, spring::Cursor& cursor) {
  const uint32_t gray_code = block ^ block >> 1;
  uint8_t input[spring::kMaxInputBytes];
  std::memcpy(input, &gray_code, sizeof(gray_code));
  std::ranges::copy(nonce, input + sizeof(gray_code));
  ActiveKernel().sum_subset(key, input, cursor.sum);
  if (key.variant == SpringVariant::kCrt) {
    ActiveKernel().reduce_mod2(&cursor.sum, 1, work.mod2);
    cursor.mod2 = work.mod2[0];
  }
  cursor.block = block;
}

// Writes `groups` of keystream from the cursor, and may clear the byte after them.
void GenerateGroups(const spring::Key& key, spring::Cursor& cursor, size_t groups, Workspace& work,
                    uint8_t* out) {
  const spring::Kernel& kernel = ActiveKernel();
  const size_t count = groups * kGroupBlocks;
  kernel.walk(key, cursor, count, work.sums, work.mod2);
  kernel.round(work.sums, count, work.rounded);
  if (key.variant == SpringVariant::kBch) {
    kernel.apply_bch(work.rounded, count, out);
    return;
  }
  for (size_t first = 0; first < count; first += kGroupBlocks, out += GroupBytes(key.variant)) {
    _Pragma("GCC unroll 8") for (size_t i = 0; i < kGroupBlocks; ++i) {
      __uint128_t bits = work.CrtOutput(first + i) >> i;
      if (i + 1 < kGroupBlocks) bits |= work.CrtOutput(first + i + 1) << (127 - i);
      std::memcpy(out + i * sizeof(bits), &bits, sizeof(bits));
    }
  }
}

absl::Status PastTheEnd(SpringVariant variant) {
  return absl::OutOfRangeError(
      absl::StrCat("the keystream of one nonce ends after ", SpringStreamBytes(variant), " bytes"));
}

}  // namespace

std::string_view SpringPathName() {
  return &ActiveKernel() == &portable::spring::kKernel ? "portable" : "avx2";
}

absl::StatusOr<Spring> Spring::Create(const Secret& seed, SpringVariant variant,
                                      size_t input_bytes) {
  RIFFLE_ASSIGN_OR_RETURN(auto key, ExpandedKey::FromSeed(seed, {variant, input_bytes}));
  return Spring(std::move(key));
}

absl::StatusOr<Spring> Spring::CreateForTest(std::span<const uint8_t> elements,
                                             SpringVariant variant) {
  const size_t input_bytes = elements.size() / sizeof(Element) / 8;
  RIFFLE_ASSIGN_OR_RETURN(auto key, ExpandedKey::FromElements(elements, {variant, input_bytes}));
  return Spring(std::move(key));
}

size_t Spring::KeyBytes(SpringVariant variant, size_t input_bytes) {
  return ExpandedKey::SizeFor({variant, input_bytes});
}

absl::Status Spring::Evaluate(std::span<const uint8_t> inputs, std::span<uint8_t> outputs) const {
  const size_t count = inputs.size() / input_bytes();
  if (inputs.size() != count * input_bytes()) {
    return absl::InvalidArgumentError(absl::StrCat(
        inputs.size(), " bytes are not a whole number of inputs of ", input_bytes(), " bytes"));
  }
  if (outputs.size() != count * output_bytes()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the outputs need ", count * output_bytes(), " bytes, not ", outputs.size()));
  }
  Workspace work(count);
  for (size_t done = 0; done < count; done += kBatch) {
    EvaluateBatch(key_->Expose(), &inputs[done * input_bytes()], std::min(kBatch, count - done),
                  work, &outputs[done * output_bytes()]);
  }
  return absl::OkStatus();
}

size_t Spring::input_bytes() const { return key_->input_bytes(); }
size_t Spring::output_bytes() const { return SpringOutputBytes(key_->variant()); }
size_t Spring::key_bytes() const { return key_->size(); }

KeystreamReader::KeystreamReader(std::shared_ptr<const ExpandedKey> key,
                                 std::span<const uint8_t> nonce, uint64_t offset)
    : key_(std::move(key)), offset_(offset) {
  std::ranges::copy(nonce, nonce_.begin());
}

uint64_t KeystreamReader::remaining() const { return SpringStreamBytes(key_->variant()) - offset_; }

absl::Status KeystreamReader::Read(std::span<uint8_t> out) {
  if (out.size() > remaining()) return PastTheEnd(key_->variant());
  if (out.empty()) return absl::OkStatus();

  const size_t group_bytes = GroupBytes(key_->variant());
  size_t skip = offset_ % group_bytes;
  size_t groups_left = DivideUp(skip + out.size(), group_bytes);
  Workspace work(groups_left * kGroupBlocks);
  spring::Cursor cursor{};
  Seek(key_->Expose(), nonce_, offset_ / group_bytes * kGroupBlocks, work, cursor);
  offset_ += out.size();

  uint8_t bytes[kBatch * sizeof(Bits)];
  while (groups_left > 0) {
    const size_t groups = std::min(groups_left, kBatch / kGroupBlocks);
    GenerateGroups(key_->Expose(), cursor, groups, work, bytes);
    const size_t size = std::min(out.size(), groups * group_bytes - skip);
    std::memcpy(out.data(), bytes + skip, size);
    out = out.subspan(size);
    groups_left -= groups;
    skip = 0;
  }
  Wipe(bytes, sizeof(bytes));
  Wipe(&cursor, sizeof(cursor));
  return absl::OkStatus();
}

absl::StatusOr<SpringKeystream> SpringKeystream::Create(const Secret& seed, SpringVariant variant) {
  RIFFLE_ASSIGN_OR_RETURN(auto key, ExpandedKey::FromSeed(seed, CounterShape(variant)));
  return SpringKeystream(std::move(key));
}

size_t SpringKeystream::KeyBytes(SpringVariant variant) {
  return ExpandedKey::SizeFor(CounterShape(variant));
}

absl::StatusOr<KeystreamReader> SpringKeystream::Open(std::span<const uint8_t> nonce,
                                                      uint64_t offset) const {
  if (nonce.size() != kSpringNonceBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("a nonce must have ", kSpringNonceBytes, " bytes, not ", nonce.size()));
  }
  if (offset > SpringStreamBytes(key_->variant())) return PastTheEnd(key_->variant());
  return KeystreamReader(key_, nonce, offset);
}

size_t SpringKeystream::key_bytes() const { return key_->size(); }

}  // namespace riffle
