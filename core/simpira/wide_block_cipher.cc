#include "core/simpira/wide_block_cipher.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/simpira/kernel.h"

namespace riffle {
namespace {

// The three passes take this many blocks at a time, so that short ones stay in
// the first-level cache. It is a whole number of any kernel's groups.
constexpr size_t kBlocksPerPass = 120;

}  // namespace

absl::Status WideBlockCipher::CheckLength(size_t length) {
  if (length > 0 && length <= kMaxLength && length % kAesBlockBytes == 0) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("a block's length must be a multiple of 16 bytes from 16 to ", kMaxLength,
                   ", and this one has ", length));
}

absl::StatusOr<WideBlockCipher> WideBlockCipher::Derive(const KeyDeriver& deriver, size_t length,
                                                        std::string_view tweak) {
  return Create(deriver.Derive({"block", absl::StrCat(length), tweak}, kKeyBytes), length);
}

absl::StatusOr<WideBlockCipher> WideBlockCipher::Create(const Secret& key, size_t length) {
  RIFFLE_RETURN_IF_ERROR(CheckLength(length));
  if (key.size() != kKeyBytes) return absl::InvalidArgumentError("a wide-block key has 32 bytes");
  RIFFLE_ASSIGN_OR_RETURN(const Simpira permutation, Simpira::Create(length / kAesBlockBytes));
  WideBlockCipher cipher(key.Clone(), permutation);
  if (length == kAesBlockBytes) {
    RIFFLE_ASSIGN_OR_RETURN(cipher.aes_, Aes::Create(key));
  }
  return cipher;
}

void WideBlockCipher::Apply(Direction direction, std::span<uint8_t* const> blocks) const {
  if (aes_) {
    const SimpiraKernel& kernel = SimpiraKernelFor(aes_->backend());
    const auto transform = direction == Direction::kForward ? kernel.encrypt : kernel.decrypt;
    transform(aes_->ExposeRoundKeys(), blocks.data(), blocks.size());
    return;
  }
  for (size_t first = 0; first < blocks.size(); first += kBlocksPerPass) {
    const auto pass = blocks.subspan(first, std::min(kBlocksPerPass, blocks.size() - first));
    XorKey(pass);
    permutation_.Apply(direction, pass);
    XorKey(pass);
  }
}

// The key is padded with zeros, so only a block's first bytes change.
void WideBlockCipher::XorKey(std::span<uint8_t* const> blocks) const {
  const uint8_t* key = key_.Expose().data();
  for (uint8_t* block : blocks) {
    _Pragma("GCC ivdep") for (size_t i = 0; i < kKeyBytes; ++i) block[i] ^= key[i];
  }
}

}  // namespace riffle
