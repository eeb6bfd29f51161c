#ifndef RIFFLE_CORE_TESTING_CONSTANT_TIME_CACHE_TABLES_H_
#define RIFFLE_CORE_TESTING_CONSTANT_TIME_CACHE_TABLES_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/fastprp/fastprp.h"
#include "core/fastprp/kernel.h"

namespace riffle {

// CacheTables returns the memory of every counter, edge and directory entry.
inline std::vector<std::span<const std::byte>> CacheTables(const FastPrp& prp) {
  std::vector<std::span<const std::byte>> tables;
  const auto add = [&](const auto* first, const auto* last) {
    tables.push_back(std::as_bytes(std::span(first, last + 1)));
  };
  const PermutationView view = prp.ExposeView();
  for (size_t depth = 0; depth < view.cached_levels; ++depth) {
    const CachedLevel& level = view.levels[depth];
    add(level.directory, &level.DirectoryEntry(level.last_counter));
    add(level.edges, &level.edges[size_t{1} << depth]);
    for (size_t array = 0; array < level.halvings; ++array) {
      add(level.arrays[array], level.Counter(level.last_counter - (size_t{1} << array)));
    }
    add(level.arrays[level.halvings], level.Counter(level.last_counter));
  }
  return tables;
}

}  // namespace riffle

#endif  // RIFFLE_CORE_TESTING_CONSTANT_TIME_CACHE_TABLES_H_
