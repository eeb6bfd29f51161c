#ifndef RIFFLE_CORE_FORMAT_FACTORIES_H_
#define RIFFLE_CORE_FORMAT_FACTORIES_H_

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
FormatOrError MakeIpv4Format(const FormatOptions& options);
FormatOrError MakeIpv6Format(const FormatOptions& options);
FormatOrError MakePhoneFormat(const FormatOptions& options);
FormatOrError MakeRegexFormat(const FormatOptions& options);
FormatOrError MakeTextFormat(const FormatOptions& options);
FormatOrError MakeUuidFormat(const FormatOptions& options);

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_FACTORIES_H_
