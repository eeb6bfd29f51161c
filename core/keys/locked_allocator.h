#ifndef RIFFLE_CORE_KEYS_LOCKED_ALLOCATOR_H_
#define RIFFLE_CORE_KEYS_LOCKED_ALLOCATOR_H_

#include <sys/mman.h>

#include <cstddef>

#include "absl/log/check.h"

namespace riffle {

// Gives a container pages of its own, which stay out of core dumps and, as far
// as RLIMIT_MEMLOCK allows, out of swap.
template <typename T>
struct LockedAllocator {
  using value_type = T;

  LockedAllocator() = default;
  template <typename Other>
  explicit LockedAllocator(const LockedAllocator<Other>& /*other*/) {}

  T* allocate(size_t count) {
    void* pages =
        mmap(nullptr, Bytes(count), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    madvise(pages, Bytes(count), MADV_DONTDUMP);
    mlock(pages, Bytes(count));
    return static_cast<T*>(pages);
  }
  void deallocate(T* pages, size_t count) { munmap(static_cast<void*>(pages), Bytes(count)); }

  bool operator==(const LockedAllocator&) const = default;

 private:
  static size_t Bytes(size_t count) { return count * sizeof(T); }  // NOLINT(bugprone-sizeof-*)
};

}  // namespace riffle

#endif  // RIFFLE_CORE_KEYS_LOCKED_ALLOCATOR_H_
