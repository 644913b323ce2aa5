#include <mlrt/mapping.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "base/checked.hpp"

namespace M {

void Mapping::release(std::span<const std::uint8_t> part) const noexcept {
  if (part.empty()) return;
  // A page fault also maps neighbours, which may have been released before, but never those of
  // another page table.
  const auto page = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
  const std::uintptr_t table = page / sizeof(void*) * page;
  const auto whole = reinterpret_cast<std::uintptr_t>(bytes.data());
  const auto used = reinterpret_cast<std::uintptr_t>(part.data());
  const std::uintptr_t begin = std::max(used / table * table, whole / page * page);
  const std::uintptr_t end =
      std::min<std::uintptr_t>(Mln::round_up(used + part.size(), table), whole + bytes.size());
  // It fails only for pages that the host has locked, and those are meant to stay.
  ::madvise(reinterpret_cast<void*>(begin), end - begin, MADV_DONTNEED);
}

}  // namespace M
