#include "core/spring/prf.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"
#include "core/base/status_macros.h"

namespace riffle {
namespace {

// How many inputs go to Spring::Evaluate at once.
constexpr size_t kPackedInputs = 256;
constexpr size_t kMaxInputBytes = 16;

size_t InputBytes(PrfUse use) { return use == PrfUse::kInput8 ? 8 : kMaxInputBytes; }

Secret DeriveSecret(const KeyDeriver& deriver, SpringVariant variant, PrfUse use) {
  const std::string_view name = variant == SpringVariant::kBch ? "spring-bch" : "spring-crt";
  if (use == PrfUse::kKeystream) return deriver.Derive({"prf-stream", name}, kSpringSeedBytes);
  if (use == PrfUse::kMessage) {
    return deriver.Derive({"prf-message", name}, kSpringSeedBytes + Hmac::kSize);
  }
  return deriver.Derive({"prf", name, absl::StrCat(8 * InputBytes(use))}, kSpringSeedBytes);
}

}  // namespace

absl::StatusOr<PrfUse> PrfUseForInput(size_t size) {
  if (size == 8) return PrfUse::kInput8;
  if (size == 16) return PrfUse::kInput16;
  return absl::InvalidArgumentError(absl::StrCat("a PRF input must have 8 or 16 bytes, not ", size,
                                                 "; a message may have any length"));
}

absl::StatusOr<Prf> Prf::Derive(const KeyDeriver& deriver, SpringVariant variant, PrfUse use) {
  const Secret derived = DeriveSecret(deriver, variant, use);
  const Secret seed(derived.Expose().first(kSpringSeedBytes));
  Prf prf(variant, use);
  if (use == PrfUse::kKeystream) {
    RIFFLE_ASSIGN_OR_RETURN(prf.keystream_, SpringKeystream::Create(seed, variant));
    return prf;
  }
  RIFFLE_ASSIGN_OR_RETURN(prf.spring_, Spring::Create(seed, variant, InputBytes(use)));
  if (use == PrfUse::kMessage) {
    prf.message_hash_.emplace(Secret(derived.Expose().subspan(kSpringSeedBytes)));
  }
  return prf;
}

size_t Prf::KeyBytes(SpringVariant variant, PrfUse use) {
  return sizeof(Prf) + (use == PrfUse::kKeystream ? SpringKeystream::KeyBytes(variant)
                                                  : Spring::KeyBytes(variant, InputBytes(use)));
}

absl::Status Prf::CheckSizes(std::span<const std::string_view> inputs, size_t output_size) const {
  if (output_size != inputs.size() * output_bytes()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the outputs need ", inputs.size() * output_bytes(), " bytes, not ", output_size));
  }
  if (use_ == PrfUse::kMessage) return absl::OkStatus();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].size() != InputBytes(use_)) {
      return absl::InvalidArgumentError(absl::StrCat("input ", i, " must have ", InputBytes(use_),
                                                     " bytes, not ", inputs[i].size()));
    }
  }
  return absl::OkStatus();
}

absl::Status Prf::Evaluate(std::span<const std::string_view> inputs,
                           std::span<uint8_t> outputs) const {
  if (!spring_) return absl::FailedPreconditionError("this key is for keystreams only");
  RIFFLE_RETURN_IF_ERROR(CheckSizes(inputs, outputs.size()));

  const size_t size = InputBytes(use_);
  std::array<uint8_t, kPackedInputs * kMaxInputBytes> packed;
  std::array<uint8_t, Hmac::kSize> digest;
  for (size_t done = 0; done < inputs.size(); done += kPackedInputs) {
    const size_t count = std::min(kPackedInputs, inputs.size() - done);
    for (size_t i = 0; i < count; ++i) {
      if (message_hash_) {
        message_hash_->Sign({inputs[done + i]}, digest);
        std::memcpy(&packed[i * size], digest.data(), size);
      } else {
        std::memcpy(&packed[i * size], inputs[done + i].data(), size);
      }
    }
    CHECK_OK(spring_->Evaluate(std::span(packed).first(count * size),
                               outputs.subspan(done * output_bytes(), count * output_bytes())));
  }
  Wipe(packed.data(), std::min(kPackedInputs, inputs.size()) * size);
  Wipe(digest.data(), digest.size());
  return absl::OkStatus();
}

absl::StatusOr<KeystreamReader> Prf::OpenKeystream(std::string_view nonce, uint64_t offset) const {
  if (!keystream_) return absl::FailedPreconditionError("this key is not for keystreams");
  return keystream_->Open(AsBytes(nonce), offset);
}

}  // namespace riffle
