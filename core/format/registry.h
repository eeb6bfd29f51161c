#ifndef RIFFLE_CORE_FORMAT_REGISTRY_H_
#define RIFFLE_CORE_FORMAT_REGISTRY_H_

#include <string_view>
#include <vector>

#include "core/format/format.h"
#include "core/format/options.h"

namespace riffle {

// MakeFormat returns the format called `name`. An error names the setting at
// fault; one that the format does not take is an error too.
FormatOrError MakeFormat(std::string_view name, const FormatOptions& options);

// BuiltInFormatNames returns the formats that need no setting. `riffle init` writes
// a profile for each.
std::vector<std::string_view> BuiltInFormatNames();

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_REGISTRY_H_
