#ifndef RIFFLE_CORE_TOKEN_SEALING_H_
#define RIFFLE_CORE_TOKEN_SEALING_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "core/format/value_error.h"
#include "core/keys/keyring.h"

namespace riffle {

// The tokens of the format sealed: AES-SIV (RFC 5297) with two AES-256 keys. Equal values
// give equal tokens, and nothing else about a value shows but its padded length. It refers
// to, and must not outlive, its key and text.
struct Sealing {
  // `value` is not empty.
  std::string Seal(std::string_view value) const;

  // Open sets `value` only if sealing it gives exactly `token`.
  MaybeError Open(std::string_view token, std::string& value) const;

  // Of type kMaster.
  const KeyVersion* key;
  std::string_view scope;
  std::string_view tweak;
  // From 1 up.
  uint32_t pad;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_TOKEN_SEALING_H_
