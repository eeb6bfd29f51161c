#ifndef RIFFLE_CORE_BASE_DIRECTION_H_
#define RIFFLE_CORE_BASE_DIRECTION_H_

namespace riffle {

// Which way a permutation runs. Tokenize and Encrypt go forward.
enum class Direction { kForward, kInverse };

}  // namespace riffle

#endif  // RIFFLE_CORE_BASE_DIRECTION_H_
