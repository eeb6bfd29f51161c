#ifndef RIFFLE_CORE_FORMAT_TESTING_GOLDEN_PROFILES_H_
#define RIFFLE_CORE_FORMAT_TESTING_GOLDEN_PROFILES_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "core/format/registry.h"
#include "core/testing/vectors.h"

// The profiles of testdata/golden.json, which cover every format and setting. For tests.

namespace riffle {

inline constexpr char kGoldenPath[] = "core/format/testdata/golden.json";

struct GoldenProfile {
  struct Case {
    std::string value;
    std::string token;
    // What the token restores to: the value, in its normal form if the profile has one.
    std::string restored;
  };

  std::string name;
  FormatOptions options;
  std::shared_ptr<const Format> format;
  std::vector<Case> cases;
};

inline FormatOptions ReadFormatOptions(const YAML::Node& node) {
  FormatOptions options;
  size_t known = 0;
  const auto read = [&]<typename T>(const char* name, std::optional<T>& setting) {
    if (!node[name].IsDefined()) return;
    setting = node[name].as<T>();
    ++known;
  };
  ForEachSetting(options, read);
  CHECK_EQ(known, node.size());
  return options;
}

inline std::vector<GoldenProfile> LoadGoldenProfiles() {
  std::vector<GoldenProfile> profiles;
  const YAML::Node golden = LoadVectors(kGoldenPath);
  for (const YAML::Node& node : golden["profiles"]) {
    GoldenProfile& profile = profiles.emplace_back();
    profile.name = node["name"].Scalar();
    profile.options = ReadFormatOptions(node["options"]);
    profile.format = MakeFormat(node["format"].Scalar(), profile.options).value();
    for (const YAML::Node& pair : node["cases"]) {
      profile.cases.push_back({pair["value"].Scalar(), pair["token"].Scalar(),
                               pair[pair["restored"] ? "restored" : "value"].Scalar()});
    }
  }
  return profiles;
}

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_TESTING_GOLDEN_PROFILES_H_
