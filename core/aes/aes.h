#ifndef RIFFLE_CORE_AES_AES_H_
#define RIFFLE_CORE_AES_AES_H_

#include <array>
#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "core/aes/backend.h"
#include "core/aes/round_keys.h"
#include "core/keys/secret.h"

namespace riffle {

using AesBlock = std::array<uint8_t, kAesBlockBytes>;

// AES encryption (FIPS 197) under one key, on the process's ActiveBackend. No
// backend's branches or addresses depend on the key or the data. Immutable, so
// any number of threads may share one. The key is wiped on destruction.
class Aes {
 public:
  // Create expands a key of 16, 24 or 32 bytes.
  static absl::StatusOr<Aes> Create(const Secret& key);

  Aes(const Aes&) = default;
  Aes& operator=(const Aes&) = default;
  ~Aes() { Wipe(&keys_, sizeof(keys_)); }

  // Encrypt encrypts each block in place, independently of the others.
  void Encrypt(std::span<AesBlock> blocks) const;

  // Keystream sets blocks[i] to the encryption of `first` + i, written as a
  // 16-byte little-endian integer. That sum must stay below 2^63.
  void Keystream(uint64_t first, std::span<AesBlock> blocks) const;

  // For other kernels.
  AesBackend backend() const { return backend_; }
  const RoundKeys& ExposeRoundKeys() const { return keys_; }

 private:
  Aes(const Secret& key, AesBackend backend);

  RoundKeys keys_{};
  AesBackend backend_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_AES_AES_H_
