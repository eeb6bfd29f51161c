#include "core/aes/aes.h"

#include "core/aes/kernel.h"

namespace riffle {

absl::StatusOr<Aes> Aes::Create(const Secret& key) {
  if (key.size() != 16 && key.size() != 24 && key.size() != 32) {
    return absl::InvalidArgumentError("an AES key has 16, 24 or 32 bytes");
  }
  const absl::StatusOr<AesBackend>& backend = ActiveBackend();
  if (!backend.ok()) return backend.status();
  return Aes(key, *backend);
}

Aes::Aes(const Secret& key, AesBackend backend) : backend_(backend) {
  AesKernelFor(backend_).expand_key(key.Expose().data(), key.size(), keys_);
}

void Aes::Encrypt(std::span<AesBlock> blocks) const {
  AesKernelFor(backend_).encrypt(keys_, reinterpret_cast<uint8_t*>(blocks.data()), blocks.size());
}

void Aes::Keystream(uint64_t first, std::span<AesBlock> blocks) const {
  AesKernelFor(backend_).keystream(keys_, first, reinterpret_cast<uint8_t*>(blocks.data()),
                                   blocks.size());
}

}  // namespace riffle
