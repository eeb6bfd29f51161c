// Usage: emit_samples TABLE [METHOD]
// Prints a C file with what EmitC gives for each sample and method, and a table of
// those functions for emit_c_test.cc.

#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/bitperm/compiler.h"
#include "core/bitperm/emit_c.h"
#include "core/bitperm/testing/samples.h"

namespace riffle::bitperm {
namespace {

// Gives functions of every width the same signature.
std::string Adapter(const std::string& name, int word_bits) {
  const std::string call =
      word_bits > 64 ? absl::StrFormat("%s(halves, halves)", name)
                     : absl::StrFormat("halves[1] = %s((uint%d_t)halves[1])", name, word_bits);
  return absl::StrFormat("static void call_%s(uint64_t halves[2]) { %s; }\n", name, call);
}

void PrintSamples(const std::string& table, const std::string& only_method) {
  std::vector<std::optional<Method>> methods(std::begin(kMethods), std::end(kMethods));
  methods.emplace_back();
  const std::vector<Sample> samples = Assortment();
  std::string rows;
  for (size_t i = 0; i < samples.size(); ++i) {
    const Permutation permutation = samples[i].Create();
    for (const std::optional<Method> method : methods) {
      const std::string_view label = method ? Name(*method) : "default";
      if (!only_method.empty() && label != only_method) continue;
      if (method && method != Method::kPperm && !permutation.CheckOneToOne().ok()) continue;
      const std::string name = absl::StrCat(table, "_", label, "_", i);
      std::cout << EmitC(permutation, method, name).value()
                << Adapter(name, permutation.word_bits());
      absl::StrAppendFormat(&rows, "  {%d, \"%s\", call_%s},\n", i, label, name);
    }
  }
  std::cout << "const struct { int sample; const char* method; void (*call)(uint64_t*); } " << table
            << "[] = {\n"
            << rows << "  {0, 0, 0}};\n";
}

}  // namespace
}  // namespace riffle::bitperm

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  riffle::bitperm::PrintSamples(argv[1], argc > 2 ? argv[2] : "");
  return 0;
}
