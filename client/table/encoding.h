#ifndef RIFFLE_CLIENT_TABLE_ENCODING_H_
#define RIFFLE_CLIENT_TABLE_ENCODING_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/table/table.h"

// Every file is parsed as UTF-8. Encode undoes a Decoder byte for byte, even where
// the file is damaged, which is why iconv does not serve.
namespace riffle::table {

// What is known so far of a file's encoding.
struct Charset {
  // Empty while the file has been all ASCII.
  std::optional<Encoding> encoding;
  // Whether it rests only on the first character outside ASCII.
  bool is_guess = false;
};

class Decoder {
 public:
  static constexpr size_t kSampleBytes = 4096;

  // Create looks at the first kSampleBytes of a file, or all of a shorter one. It
  // names a file that is not text.
  static absl::StatusOr<Decoder> Create(std::string_view sample, std::optional<Encoding> given);

  // Decode appends the file's next `bytes` to `out`. They may end within a character.
  absl::Status Decode(std::string_view bytes, bool is_last, std::string& out);

  const Charset& charset() const { return charset_; }

 private:
  explicit Decoder(std::optional<Encoding> encoding) : charset_{encoding} {}

  Charset charset_;
  std::string unfinished_;
};

// Encode converts decoded `text` in place. The encoding must hold all of it.
void Encode(Encoding encoding, std::string& text);

// FitsWindows1252 returns whether that encoding holds all of UTF-8 `text`.
bool FitsWindows1252(std::string_view text);

}  // namespace riffle::table

#endif  // RIFFLE_CLIENT_TABLE_ENCODING_H_
