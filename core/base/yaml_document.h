#ifndef RIFFLE_CORE_BASE_YAML_DOCUMENT_H_
#define RIFFLE_CORE_BASE_YAML_DOCUMENT_H_

#include <sstream>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "yaml-cpp/eventhandler.h"
#include "yaml-cpp/yaml.h"

namespace riffle {

inline absl::Status ErrorAt(const YAML::Mark& mark, std::string_view message) {
  return absl::InvalidArgumentError(absl::StrCat("line ", mark.line + 1, ": ", message));
}

// BlameNoBreakSpace adds to an error in `text` the first line that has such a space outside
// a comment. Web pages put them in what is copied, and YAML takes them for letters.
inline absl::Status BlameNoBreakSpace(std::string_view text, const absl::Status& status) {
  if (status.ok()) return status;
  size_t number = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    if (!absl::StrContains(line.substr(0, line.find('#')), "\u00A0")) continue;
    return absl::Status(
        status.code(),
        absl::StrCat(status.message(), "; line ", number,
                     " has a no-break space (U+00A0), where YAML needs a plain one"));
  }
  return status;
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
