#ifndef RIFFLE_CORE_FORMAT_FACTORIES_H_
#define RIFFLE_CORE_FORMAT_FACTORIES_H_

#include <memory>

#include "core/format/format.h"
#include "core/format/options.h"

// The formats that only the registry makes. It has checked that `options` has
// every setting that the format needs, and none that it does not take.

namespace riffle {

FormatOrError MakeAlphabetFormat(const FormatOptions& options);
FormatOrError MakeDateFormat(const FormatOptions& options);
FormatOrError MakeEmailFormat(const FormatOptions& options);
FormatOrError MakeIbanFormat(const FormatOptions& options);
FormatOrError MakeIntegerFormat(const FormatOptions& options);
FormatOrError MakeIpFormat(const FormatOptions& options);
FormatOrError MakeIpv4Format(const FormatOptions& options);
FormatOrError MakeIpv6Format(const FormatOptions& options);
FormatOrError MakeNationalIdFormat(const FormatOptions& options);
FormatOrError MakePhoneFormat(const FormatOptions& options);
FormatOrError MakeRegexFormat(const FormatOptions& options);
FormatOrError MakeSealedFormat(const FormatOptions& options);
FormatOrError MakeTextFormat(const FormatOptions& options);
FormatOrError MakeTimestampFormat(const FormatOptions& options);
FormatOrError MakeUuidFormat(const FormatOptions& options);

// What a format of ASCII also takes, as people paste it.
enum class Pasted {
  kNothing,
  kLayout,           // Unicode's spaces, dashes and invisible marks.
  kLayoutAndDigits,  // Those, and the decimal digits of any script.
};

// WithPasted returns a format that reads each such character as its ASCII equal. Each
// result of `format` must have as many bytes as its input.
std::unique_ptr<const Format> WithPasted(Pasted pasted, std::unique_ptr<const Format> format);

// WithCommonSettings returns `format` with the settings normalize and keep_values.
FormatOrError WithCommonSettings(const FormatOptions& options,
                                 std::unique_ptr<const Format> format);

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_FACTORIES_H_
