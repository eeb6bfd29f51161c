#ifndef RIFFLE_CORE_FORMAT_SSN_H_
#define RIFFLE_CORE_FORMAT_SSN_H_

#include <string>
#include <string_view>
#include <vector>

#include "core/format/format.h"

namespace riffle {

// A US Social Security number. One that could be issued stays so, in the domain
// "issuable". Any other nine digits, such as an ITIN, stay in the domain "other".
class SsnFormat final : public Format {
 public:
  std::string_view name() const override { return "ssn"; }
  MaybeError Split(Direction direction, std::string_view value, Ranked& out) const override;
  std::string Join(Direction direction, std::string_view value,
                   const Ranked& ranked) const override;
  absl::StatusOr<Domain> NamedDomain(std::string_view name) const override;
  std::vector<std::string> DefaultWarm() const override { return {"issuable"}; }
  bool IsConstantTime() const override { return true; }
};

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_SSN_H_
