#ifndef RIFFLE_CORE_AES_SLOWNESS_H_
#define RIFFLE_CORE_AES_SLOWNESS_H_

#include "core/aes/backend.h"

namespace riffle {

// AesSlowness returns about how many times longer this process's AES takes than VAES, to
// which all estimates of time are fitted.
inline double AesSlowness() {
  static const double slowness = [] {
    const AesBackend backend = ActiveBackend().value_or(AesBackend::kPortable);
    return backend == AesBackend::kVaes ? 1 : backend == AesBackend::kPortable ? 25 : 2;
  }();
  return slowness;
}

}  // namespace riffle

#endif  // RIFFLE_CORE_AES_SLOWNESS_H_
