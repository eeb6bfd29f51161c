#ifndef RIFFLE_TOOLS_FUZZ_COVERAGE_H_
#define RIFFLE_TOOLS_FUZZ_COVERAGE_H_

namespace riffle::fuzz {

// RegisterCoverage shows libFuzzer which basic blocks run. Call it before the engine starts.
void RegisterCoverage();

}  // namespace riffle::fuzz

#endif  // RIFFLE_TOOLS_FUZZ_COVERAGE_H_
