#ifndef RIFFLE_CORE_BASE_YAML_DOCUMENT_H_
#define RIFFLE_CORE_BASE_YAML_DOCUMENT_H_

#include <sstream>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "yaml-cpp/eventhandler.h"
#include "yaml-cpp/yaml.h"

namespace riffle {

inline absl::Status ErrorAt(const YAML::Mark& mark, std::string_view message) {
  return absl::InvalidArgumentError(absl::StrCat("line ", mark.line + 1, ": ", message));
}

// LoadOnlyDocument returns a null node unless `text` is exactly one document. It
// throws as YAML::Load does. YAML::LoadAll would do, but that after a stray comma
// it finds empty documents until memory runs out.
inline YAML::Node LoadOnlyDocument(const std::string& text) {
  struct Ignorer final : YAML::EventHandler {
    using Mark = const YAML::Mark&;
    using Text = const std::string&;
    void OnDocumentStart(Mark) override {}
    void OnDocumentEnd() override {}
    void OnNull(Mark, YAML::anchor_t) override {}
    void OnAlias(Mark, YAML::anchor_t) override {}
    void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
    void OnSequenceStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
    void OnSequenceEnd() override {}
    void OnMapStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
    void OnMapEnd() override {}
  } ignorer;
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  const bool is_one = parser.HandleNextDocument(ignorer) && !parser.HandleNextDocument(ignorer);
  return is_one ? YAML::Load(text) : YAML::Node();
}

}  // namespace riffle

#endif  // RIFFLE_CORE_BASE_YAML_DOCUMENT_H_
