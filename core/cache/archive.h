#ifndef RIFFLE_CORE_CACHE_ARCHIVE_H_
#define RIFFLE_CORE_CACHE_ARCHIVE_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/base/cancellation.h"
#include "core/cache/cache_spec.h"
#include "core/fastprp/fastprp.h"
#include "core/keys/secret.h"

namespace riffle {

// Keeps increments across restarts. It may lose any of them, and reports its own
// failures, since a scan can always stand in. Thread-safe.
class Archive {
 public:
  struct Id {
    CacheName name;
    Secret key;
    uint64_t first_stride;
  };

  virtual ~Archive() = default;

  // Has returns whether a first increment is stored. It does not block on a disk.
  virtual bool Has(const CacheName& name) const = 0;

  // LoadNext returns `prp` with one more increment.
  virtual std::optional<FastPrp> LoadNext(const Id& id, const FastPrp& prp, CancelCheck cancel) = 0;

  virtual void Save(const Id& id, const FastPrp& prp, size_t index, CancelCheck cancel) = 0;
  virtual void Remove(const CacheName& name) = 0;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_CACHE_ARCHIVE_H_
