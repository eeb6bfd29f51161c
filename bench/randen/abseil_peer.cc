// Abseil's Randen, as a plug-in for the benchmark. The toolchain's Abseil has no
// hardware AES, so suite.py builds this file against Debian's.

#include "absl/random/internal/randen_detect.h"
#include "absl/random/internal/randen_engine.h"
#include "absl/random/internal/randen_hwaes.h"
#include "bench/randen/workloads.h"

// Registers nothing if Abseil would fall back to software, which is no contest.
extern "C" void RegisterPeer() {
  namespace randen = absl::random_internal;
  if (!randen::HasRandenHwAesImplementation() || !randen::CPUSupportsRandenHwAes()) return;
  riffle::workloads::Register("Abseil", [] { return randen::randen_engine<uint64_t>(); });
}
