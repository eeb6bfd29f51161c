#include "core/keys/secret.h"

#include <openssl/crypto.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"

namespace riffle {
namespace {

// Buffers from this size up get pages of their own, which go back to the
// system as soon as they are freed.
constexpr size_t kMinMappedBytes = size_t{64} << 10;
constexpr size_t kHugePageBytes = size_t{2} << 20;

// Maps `size` bytes that start on a huge page's boundary.
std::byte* MapAligned(size_t size) {
  const auto page = static_cast<size_t>(getpagesize());
  const size_t length = (size + page - 1) / page * page;
  void* mapping = mmap(nullptr, length + kHugePageBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const size_t lead = -reinterpret_cast<uintptr_t>(mapping) % kHugePageBytes;
  std::byte* data = static_cast<std::byte*>(mapping) + lead;
  if (lead > 0) munmap(mapping, lead);
  munmap(data + length, kHugePageBytes - lead);
  // Both are advice, which a kernel or a sandbox may decline.
  madvise(data, length, MADV_HUGEPAGE);
  madvise(data, length, MADV_DONTDUMP);
  return data;
}

}  // namespace

void Wipe(void* data, size_t size) { explicit_bzero(data, size); }

absl::StatusOr<Secret> Secret::Random(size_t size) {
  Secret secret(size);
  if (getentropy(secret.bytes_.data(), size) != 0) {
    return absl::ErrnoToStatus(errno, "the operating system gave no random bytes");
  }
  return secret;
}

Secret::Secret(size_t size) : size_(size) { CHECK_LE(size, kMaxSize); }

Secret::Secret(std::span<const uint8_t> bytes) : Secret(bytes.size()) {
  std::ranges::copy(bytes, bytes_.begin());
}

Secret::Secret(Secret&& other) noexcept : bytes_(other.bytes_), size_(other.size_) {
  other.Clear();
}

Secret& Secret::operator=(Secret&& other) noexcept {
  if (this != &other) {
    bytes_ = other.bytes_;
    size_ = other.size_;
    other.Clear();
  }
  return *this;
}

bool Secret::operator==(const Secret& other) const {
  return size_ == other.size_ && CRYPTO_memcmp(bytes_.data(), other.bytes_.data(), size_) == 0;
}

void Secret::Clear() {
  Wipe(bytes_.data(), bytes_.size());
  size_ = 0;
}

absl::StatusOr<SecretBuffer> SecretBuffer::Allocate(size_t size) {
  std::byte* data = size >= kMinMappedBytes
                        ? MapAligned(size)
                        : static_cast<std::byte*>(std::calloc(std::max<size_t>(size, 1), 1));
  if (data == nullptr) {
    return absl::ResourceExhaustedError(absl::StrCat("cannot allocate ", size, " bytes"));
  }
  return SecretBuffer(data, size);
}

SecretBuffer::SecretBuffer(SecretBuffer&& other) noexcept
    : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}

SecretBuffer::~SecretBuffer() {
  if (data_ == nullptr) return;
  Wipe(data_, size_);
  if (size_ >= kMinMappedBytes) {
    munmap(data_, size_);
  } else {
    std::free(data_);
  }
}

}  // namespace riffle
