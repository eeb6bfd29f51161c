#ifndef RIFFLE_CORE_FORMAT_SETTINGS_H_
#define RIFFLE_CORE_FORMAT_SETTINGS_H_

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/format/format.h"

// What the formats share in checking and reporting their settings.

namespace riffle {

inline absl::Status BadSetting(std::string_view name, std::string_view problem) {
  return absl::InvalidArgumentError(absl::StrCat(name, ": ", problem));
}

// OnlyDomain is Format::NamedDomain for a format with one domain.
inline absl::StatusOr<Domain> OnlyDomain(std::string_view name, Domain domain) {
  if (name != "all") return absl::InvalidArgumentError("the one domain of this format is all");
  return domain;
}

// Builds the result of Format::Settings.
class SettingList {
 public:
  template <typename T>
  SettingList& Add(std::string_view name, const T& value,
                   const std::type_identity_t<T>& usual = {}) {
    if (value == usual) return *this;
    if constexpr (std::is_same_v<T, bool>) {
      settings_.push_back(absl::StrCat(name, value ? "=true" : "=false"));
    } else {
      settings_.push_back(absl::StrCat(name, "=", value));
    }
    return *this;
  }

  std::vector<std::string> Sorted() {
    std::ranges::sort(settings_);
    return settings_;
  }

 private:
  std::vector<std::string> settings_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_SETTINGS_H_
