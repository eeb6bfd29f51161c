#include "core/token/sealing.h"

#include <openssl/err.h>
#include <openssl/evp.h>

#include <memory>
#include <optional>
#include <span>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"
#include "core/base/direction.h"
#include "core/format/sealed.h"
#include "core/token/base32.h"

namespace riffle {
namespace {

constexpr size_t kIvBytes = 16;
constexpr char kEndOfValue = '\x80';

size_t PaddedSize(size_t value_bytes, size_t pad) { return (value_bytes / pad + 1) * pad; }

// Runs AES-SIV on `message`, which is the IV and then the text, in place. Returns whether
// the message is authentic.
bool RunSiv(const Sealing& sealing, Direction direction, std::string& message) {
  static EVP_CIPHER* const cipher = EVP_CIPHER_fetch(nullptr, "AES-256-SIV", nullptr);
  CHECK(cipher != nullptr) << "OpenSSL has no AES-SIV";
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> owner(EVP_CIPHER_CTX_new(),
                                                                              EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* const context = owner.get();
  const bool is_sealing = direction == Direction::kForward;
  const Secret key = sealing.key->deriver->Derive({"sealed", sealing.scope}, 64);
  const Frame frame = {absl::StrCat(sealing.key->number), sealing.tweak};
  const std::span<const uint8_t> associated = AsBytes(frame.bytes());
  const std::span<uint8_t> text = AsWritableBytes(message).subspan(kIvBytes);
  int size = 0;
  CHECK(context != nullptr);
  CHECK(EVP_CipherInit_ex2(context, cipher, key.Expose().data(), nullptr, is_sealing, nullptr));
  if (!is_sealing) {
    CHECK_EQ(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, kIvBytes, message.data()), 1);
  }
  CHECK(EVP_CipherUpdate(context, nullptr, &size, associated.data(), associated.size()));
  if (EVP_CipherUpdate(context, text.data(), &size, text.data(), text.size()) != 1 ||
      EVP_CipherFinal_ex(context, text.data(), &size) != 1) {
    ERR_clear_error();
    return false;
  }
  return !is_sealing ||
         EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, kIvBytes, message.data()) == 1;
}

}  // namespace

std::string Sealing::Seal(std::string_view value) const {
  std::string message(kIvBytes + PaddedSize(value.size(), pad), '\0');
  value.copy(&message[kIvBytes], value.size());
  message[kIvBytes + value.size()] = kEndOfValue;
  CHECK(RunSiv(*this, Direction::kForward, message));
  return absl::StrCat(SealedToken::kStart, key->number, "_", ToBase32(message));
}

MaybeError Sealing::Open(std::string_view token, std::string& value) const {
  const std::optional<SealedToken> parts = SealedToken::Parse(token);
  if (parts.has_value() && parts->key_version != key->number) {
    return ValueError{Reason::kUnknownKeyVersion,
                      absl::StrCat("the token is of key version ", parts->key_version,
                                   ", but the call names version ", key->number)};
  }
  std::optional<std::string> message = parts.has_value() ? FromBase32(parts->body) : std::nullopt;
  if (!message.has_value() || message->size() <= kIvBytes) {
    return ValueError{Reason::kMalformedValue,
                      "the token is not lower-case base32 of a sealed value; was it cut short?"};
  }
  if (RunSiv(*this, Direction::kInverse, *message)) {
    const std::string_view padded = std::string_view(*message).substr(kIvBytes);
    const size_t end = padded.find_last_not_of('\0');
    if (end != std::string_view::npos && end > 0 && padded[end] == kEndOfValue &&
        padded.size() == PaddedSize(end, pad)) {
      value = padded.substr(0, end);
      return std::nullopt;
    }
  }
  return ValueError{
      Reason::kWrongChecksum,
      "the token was altered or cut short, or is of another key, scope, tweak or pad"};
}

}  // namespace riffle
