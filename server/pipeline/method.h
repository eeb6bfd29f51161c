#ifndef RIFFLE_SERVER_PIPELINE_METHOD_H_
#define RIFFLE_SERVER_PIPELINE_METHOD_H_

#include <cstddef>
#include <iterator>
#include <string_view>

#include "server/config/policy.h"

namespace riffle::server {

struct Method {
  // As in the API, and in metrics and the audit log.
  std::string_view name;
  // A caller with none of these is refused before the handler runs.
  OperationSet operations;
};

inline constexpr Method kMethods[] = {
    {"Tokenize", {Operation::kTokenize}},
    {"TokenizeStream", {Operation::kTokenize}},
    {"Detokenize", {Operation::kDetokenize, Operation::kReveal}},
    {"DetokenizeStream", {Operation::kDetokenize, Operation::kReveal}},
    {"Retokenize", {Operation::kRetokenize}},
    {"ListProfiles",
     {Operation::kTokenize, Operation::kDetokenize, Operation::kReveal, Operation::kRetokenize,
      Operation::kAdmin}},
    {"Encrypt", {Operation::kEncrypt}},
    {"Decrypt", {Operation::kDecrypt}},
    {"EncryptBlock", {Operation::kEncrypt}},
    {"DecryptBlock", {Operation::kDecrypt}},
    {"Generate", {Operation::kRandom}},
    {"Stream", {Operation::kRandom}},
    {"Evaluate", {Operation::kPrf}},
    {"Keystream", {Operation::kPrf}},
    {"GetCacheStats", {Operation::kAdmin}},
};
inline constexpr size_t kMethodCount = std::size(kMethods);

// A place in kMethods. A name that is not there does not compile.
class MethodId {
 public:
  consteval MethodId(const char* name) {  // NOLINT(google-explicit-constructor)
    while (kMethods[index_].name != name) ++index_;
  }

  size_t index() const { return index_; }
  const Method* operator->() const { return &kMethods[index_]; }

 private:
  size_t index_ = 0;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_PIPELINE_METHOD_H_
