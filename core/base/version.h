#ifndef RIFFLE_CORE_BASE_VERSION_H_
#define RIFFLE_CORE_BASE_VERSION_H_

namespace riffle {

inline constexpr char kVersion[] = "0.1.0";

}  // namespace riffle

#endif  // RIFFLE_CORE_BASE_VERSION_H_
