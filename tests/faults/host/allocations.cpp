// The ways to get memory. `operator new` is the whole process's, and so a provider's too.

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <new>
#include <span>
#include <string_view>

#include "faults/host/faults.hpp"
#include "faults/host/holdings.hpp"

using Faults::Kind;
using Faults::strikes;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" {

decltype(malloc) __real_malloc;
decltype(aligned_alloc) __real_aligned_alloc;
decltype(mmap) __real_mmap;
decltype(munmap) __real_munmap;

void* __wrap_malloc(std::size_t size) {
  return strikes(Kind::Memory) ? nullptr : __real_malloc(size);
}

void* __wrap_aligned_alloc(std::size_t alignment, std::size_t size) {
  return strikes(Kind::Memory) ? nullptr : __real_aligned_alloc(alignment, size);
}

void* __wrap_mmap(void* address, std::size_t size, int access, int flags, int file, off_t offset) {
  if (strikes(file < 0 ? Kind::Memory : Kind::System)) {
    errno = file < 0 ? ENOMEM : EIO;
    return MAP_FAILED;
  }
  void* mapping = __real_mmap(address, size, access, flags, file, offset);
  if (mapping != MAP_FAILED) ++Faults::live_mappings;
  return mapping;
}

int __wrap_munmap(void* address, std::size_t size) {
  --Faults::live_mappings;
  return __real_munmap(address, size);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

bool is_in_vulkan(void* code) {
  dl_find_object found{};
  if (_dl_find_object(code, &found) != 0) return true;  // A compiled shader.
  const std::string_view library = found.dlfo_link_map->l_name;
  return std::ranges::any_of(std::array{"vulkan", "VkLayer", "LLVM"}, [&](const char* name) {
    return library.find(name) != std::string_view::npos;
  });
}

bool may_fail(void* caller) {
  if (!Faults::has_vulkan) return true;
  if (is_in_vulkan(caller)) return false;
  // It may also come through the C++ library, or through this program's copy of a template.
  std::array<void*, 16> frames{};
  const int depth = backtrace(frames.data(), frames.size());
  return std::ranges::none_of(std::span(frames).first(depth), is_in_vulkan);
}

void* try_allocate(std::size_t size, std::size_t alignment, void* caller) noexcept {
  if (may_fail(caller) && strikes(Kind::Memory)) return nullptr;
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max(alignment, sizeof(void*)), size) != 0) return nullptr;
  ++Faults::live_objects;
  return memory;
}

void* allocate(std::size_t size, std::size_t alignment, void* caller) {
  void* memory = try_allocate(size, alignment, caller);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void release(void* memory) noexcept {
  if (memory != nullptr) --Faults::live_objects;
  std::free(memory);
}

}  // namespace

void* operator new(std::size_t size, std::align_val_t alignment) {
  return allocate(size, static_cast<std::size_t>(alignment), __builtin_return_address(0));
}

void* operator new(std::size_t size) {
  return allocate(size, __STDCPP_DEFAULT_NEW_ALIGNMENT__, __builtin_return_address(0));
}

void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  return try_allocate(size, __STDCPP_DEFAULT_NEW_ALIGNMENT__, __builtin_return_address(0));
}

void operator delete(void* memory) noexcept {
  release(memory);
}

void operator delete(void* memory, std::size_t) noexcept {
  release(memory);
}

void operator delete(void* memory, std::align_val_t) noexcept {
  release(memory);
}

void operator delete(void* memory, std::size_t, std::align_val_t) noexcept {
  release(memory);
}
