#ifndef RIFFLE_CORE_KEYS_SECRET_TEXT_H_
#define RIFFLE_CORE_KEYS_SECRET_TEXT_H_

#include <string>
#include <utility>

#include "core/keys/secret.h"

namespace riffle {

// Text that holds keys, such as a keyring file. It is wiped when destroyed.
class SecretText {
 public:
  explicit SecretText(std::string text = "") : text_(std::move(text)) {}
  SecretText(SecretText&&) = default;
  // The old text goes to `other`, which wipes it.
  SecretText& operator=(SecretText&& other) noexcept {
    text_.swap(other.text_);
    return *this;
  }
  ~SecretText() { Wipe(text_.data(), text_.size()); }

  const std::string& Expose() const { return text_; }

 private:
  std::string text_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_KEYS_SECRET_TEXT_H_
