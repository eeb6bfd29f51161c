#ifndef RIFFLE_CORE_FORMAT_KEPT_ENDS_H_
#define RIFFLE_CORE_FORMAT_KEPT_ENDS_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/format/options.h"
#include "core/format/settings.h"
#include "core/format/value_error.h"

namespace riffle {

// The settings keep_first and keep_last.
struct KeptEnds {
  static constexpr size_t kMax = 64;

  static absl::StatusOr<KeptEnds> From(const FormatOptions& options, size_t max = kMax) {
    const KeptEnds ends{options.keep_first.value_or(0), options.keep_last.value_or(0)};
    if (ends.total() <= max) return ends;
    return BadSetting(ends.first > ends.last ? "keep_first" : "keep_last",
                      absl::StrCat("the two ends can keep at most ", max, " characters in all"));
  }

  size_t total() const { return first + last; }
  bool any() const { return total() > 0; }

  // Check refuses a value of `length` `units`, such as "digits", that would pass through whole.
  MaybeError Check(size_t length, std::string_view units) const {
    if (length > total()) return std::nullopt;
    return ValueError{
        Reason::kWrongLength,
        length == 0
            ? absl::StrCat("the value has no ", units)
            : absl::StrCat("keep_first and keep_last would leave none of the ", units, " hidden")};
  }

  // `all` must have passed Check.
  template <typename T>
  std::span<T> Hidden(std::span<T> all) const {
    return all.subspan(first, all.size() - total());
  }

  SettingList Settings() const {
    return SettingList().Add("keep_first", first).Add("keep_last", last);
  }

  // Sentence returns what follows a description of all else that is in the clear.
  std::string Sentence(std::string_view units) const {
    if (!any()) return "";
    return absl::StrCat(" So do the ", first > 0 ? absl::StrCat("first ", first) : "",
                        first > 0 && last > 0 ? " and the " : "",
                        last > 0 ? absl::StrCat("last ", last) : "", " of the ", units, ".");
  }

  // Lengthen repeats `sample`, which is ASCII, until it has `hidden` characters to hide.
  std::string Lengthen(std::string_view sample, size_t hidden) const {
    std::string text(sample);
    while (text.size() < total() + hidden) text += sample[text.size() % sample.size()];
    return text;
  }

  size_t first = 0;
  size_t last = 0;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_KEPT_ENDS_H_
