#include "core/spring/expanded_key.h"

#include <openssl/evp.h>

#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/aes/backend.h"
#include "core/base/cpu.h"
#include "core/base/status_macros.h"

namespace riffle::spring {
namespace {

const Kernel& ChooseKernel() {
#ifdef __x86_64__
  const bool is_allowed = ActiveBackend().value_or(AesBackend::kPortable) != AesBackend::kPortable;
  if (is_allowed && ThisCpu().avx2 && ThisCpu().pclmul) return avx2::spring::kKernel;
#endif
  return portable::spring::kKernel;
}

size_t ElementCount(KeyShape shape) { return 1 + 8 * shape.input_bytes; }

size_t TableCount(KeyShape shape) {
  if (shape.is_for_counter || ActiveKernel().build_tables == nullptr) return 0;
  return 2 * shape.input_bytes * (shape.variant == SpringVariant::kBch ? kDegree : sizeof(Element));
}

size_t CounterFactorCount(KeyShape shape) {
  return shape.is_for_counter && shape.variant == SpringVariant::kCrt ? 2 * kCounterBits : 0;
}

// Includes room to align the elements.
size_t BufferBytes(KeyShape shape) {
  return alignof(Element) + ElementCount(shape) * sizeof(Element) +
         TableCount(shape) * sizeof(SumTable) + CounterFactorCount(shape) * sizeof(Bits);
}

absl::Status CheckShape(KeyShape shape) {
  if (shape.input_bytes == 8 || shape.input_bytes == 16) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("a SPRING input must have 8 or 16 bytes, not ", shape.input_bytes));
}

absl::Status Shake256(const Secret& seed, std::span<uint8_t> out) {
  // Freeing the context wipes it.
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  if (context == nullptr || EVP_DigestInit_ex(context.get(), EVP_shake256(), nullptr) != 1 ||
      EVP_DigestUpdate(context.get(), seed.Expose().data(), seed.size()) != 1 ||
      EVP_DigestFinalXOF(context.get(), out.data(), out.size()) != 1) {
    return absl::InternalError("OpenSSL could not compute SHAKE-256");
  }
  return absl::OkStatus();
}

// A coefficient c from -128 to 128 is odd just when c / 2 modulo 257 is from 65 to
// 192. So with the constant factor halved, SPRING-CRT rounds as SPRING-BCH does.
void Halve(Element& element) {
  constexpr uint8_t kLogOfTwo = 48;
  for (uint8_t& exponent : element.mod257) exponent -= kLogOfTwo;
}

void FindCounterFactors(const Element* elements, Bits* factors) {
  static_assert(2 * kCounterBits <= kBatch);
  Element steps[2 * kCounterBits];
  for (size_t bit = 0; bit < kCounterBits; ++bit) {
    steps[2 * bit] = steps[2 * bit + 1] = elements[1 + bit];
    for (uint8_t& exponent : steps[2 * bit].mod2) exponent = -exponent;
  }
  ActiveKernel().reduce_mod2(steps, 2 * kCounterBits, factors);
  Wipe(steps, sizeof(steps));
}

}  // namespace

const Kernel& ActiveKernel() {
  static const Kernel& kernel = ChooseKernel();
  return kernel;
}

absl::StatusOr<ExpandedKey::Shared> ExpandedKey::FromSeed(const Secret& seed, KeyShape shape) {
  RIFFLE_RETURN_IF_ERROR(CheckShape(shape));
  if (seed.size() != kSpringSeedBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("a SPRING seed must have ", kSpringSeedBytes, " bytes, not ", seed.size()));
  }
  RIFFLE_ASSIGN_OR_RETURN(SecretBuffer buffer,
                          SecretBuffer::Allocate(ElementCount(shape) * sizeof(Element)));
  const std::span elements(reinterpret_cast<uint8_t*>(buffer.ExposeForWriting()), buffer.size());
  RIFFLE_RETURN_IF_ERROR(Shake256(seed, elements));
  return FromElements(elements, shape);
}

absl::StatusOr<ExpandedKey::Shared> ExpandedKey::FromElements(std::span<const uint8_t> elements,
                                                              KeyShape shape) {
  RIFFLE_RETURN_IF_ERROR(CheckShape(shape));
  if (elements.size() != ElementCount(shape) * sizeof(Element)) {
    return absl::InvalidArgumentError("a SPRING key must have 65 or 129 elements of 192 bytes");
  }
  RIFFLE_ASSIGN_OR_RETURN(SecretBuffer buffer, SecretBuffer::Allocate(BufferBytes(shape)));
  return Shared(new ExpandedKey(std::move(buffer), elements, shape));
}

size_t ExpandedKey::SizeFor(KeyShape shape) { return sizeof(ExpandedKey) + BufferBytes(shape); }

ExpandedKey::ExpandedKey(SecretBuffer buffer, std::span<const uint8_t> elements, KeyShape shape)
    : buffer_(std::move(buffer)), key_{.variant = shape.variant, .input_bytes = shape.input_bytes} {
  std::byte* start = buffer_.ExposeForWriting();
  start += -reinterpret_cast<uintptr_t>(start) % alignof(Element);
  std::memcpy(start, elements.data(), elements.size());
  auto* arranged = reinterpret_cast<Element*>(start);
  for (size_t i = 0; i < ElementCount(shape); ++i) ActiveKernel().arrange(arranged[i]);
  if (shape.variant == SpringVariant::kCrt) Halve(arranged[0]);
  key_.elements = arranged;

  // No shape has both.
  std::byte* rest = start + elements.size();
  if (TableCount(shape) > 0) {
    auto* tables = reinterpret_cast<SumTable*>(rest);
    ActiveKernel().build_tables(key_, tables);
    key_.tables = tables;
  } else if (CounterFactorCount(shape) > 0) {
    auto* factors = reinterpret_cast<Bits*>(rest);
    FindCounterFactors(arranged, factors);
    key_.counter_factors = factors;
  }
}

}  // namespace riffle::spring
