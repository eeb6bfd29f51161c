#ifndef RIFFLE_CORE_TOKEN_DATE_SHIFT_H_
#define RIFFLE_CORE_TOKEN_DATE_SHIFT_H_

#include <cstdint>
#include <string_view>

#include "core/base/direction.h"
#include "core/keys/keyring.h"

namespace riffle {

// The setting shift_days: one secret offset for all of a subject's days. It refers to,
// and must not outlive, its key and text.
struct DateShift {
  // Apply moves `day` around a circle of `days`, which is above `max_days`.
  uint64_t Apply(Direction direction, uint64_t day, uint64_t days) const;

  // Of type kMaster.
  const KeyVersion* key;
  std::string_view scope;
  std::string_view subject;
  // The offset is never 0, and at most this far from it.
  uint32_t max_days;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_TOKEN_DATE_SHIFT_H_
