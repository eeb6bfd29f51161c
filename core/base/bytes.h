// The same memory as text or as bytes.

#ifndef RIFFLE_CORE_BASE_BYTES_H_
#define RIFFLE_CORE_BASE_BYTES_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace riffle {

inline std::string_view AsText(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::span<const uint8_t> AsBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::span<uint8_t> AsWritableBytes(std::string& text) {
  return {reinterpret_cast<uint8_t*>(text.data()), text.size()};
}

}  // namespace riffle

#endif  // RIFFLE_CORE_BASE_BYTES_H_
