#include "core/base/constant_time.h"

namespace riffle::ct {

[[gnu::weak]] void DeclassifyMemory(const void* /*data*/, size_t /*size*/) {}

}  // namespace riffle::ct
