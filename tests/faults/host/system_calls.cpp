// What the Runtime asks of the system, besides memory. Every failure is EIO.

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include "faults/host/faults.hpp"
#include "faults/host/holdings.hpp"

using Faults::Kind;
using Faults::strikes;

namespace {

thread_local bool has_refused_library = false;
thread_local bool was_interrupted = false;

bool fails() {
  if (!strikes(Kind::System)) return false;
  errno = EIO;
  return true;
}

/// `move(size)` is a read or a write.
template <typename Move>
ssize_t transfer(std::size_t size, const Move& move) {
  if (std::exchange(was_interrupted, false)) return move(size - size / 2);
  if (strikes(Kind::Interruption)) {
    was_interrupted = true;
    errno = EINTR;
    return -1;
  }
  return fails() ? -1 : move(size);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" {

decltype(dlerror) __real_dlerror;
decltype(dlopen) __real_dlopen;
decltype(fcntl) __real_fcntl;
decltype(flock) __real_flock;
decltype(fstat) __real_fstat;
decltype(getrandom) __real_getrandom;
decltype(lstat) __real_lstat;
decltype(memfd_create) __real_memfd_create;
decltype(open) __real_open;
decltype(pread) __real_pread;
decltype(pthread_create) __real_pthread_create;
decltype(pthread_join) __real_pthread_join;
decltype(pwrite) __real_pwrite;
decltype(read) __real_read;
decltype(rename) __real_rename;
int __real_stat(const char* path, struct stat* status);

void* __wrap_dlopen(const char* path, int flags) {
  // RTLD_NOLOAD only looks a name up.
  has_refused_library = (flags & RTLD_NOLOAD) == 0 && fails();
  if (has_refused_library) return nullptr;
  if (std::strstr(path, "vulkan") != nullptr) Faults::has_vulkan = true;
  return __real_dlopen(path, flags);
}

char* __wrap_dlerror() {
  return std::exchange(has_refused_library, false) ? std::strerror(EIO) : __real_dlerror();
}

int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                          void* argument) {
  const int error = fails() ? EIO : __real_pthread_create(thread, attributes, body, argument);
  if (error == 0) ++Faults::live_threads;
  return error;
}

int __wrap_pthread_join(pthread_t thread, void** result) {
  --Faults::live_threads;
  return __real_pthread_join(thread, result);
}

int __wrap_fcntl(int file, int command, long argument) {
  return fails() ? -1 : __real_fcntl(file, command, argument);
}

int __wrap_flock(int file, int operation) {
  return fails() ? -1 : __real_flock(file, operation);
}

int __wrap_fstat(int file, struct stat* status) {
  return fails() ? -1 : __real_fstat(file, status);
}

/// Thousands of runs would wait for the disk.
int __wrap_fsync(int) {
  return fails() ? -1 : 0;
}

int __wrap_lstat(const char* path, struct stat* status) {
  return fails() ? -1 : __real_lstat(path, status);
}

int __wrap_stat(const char* path, struct stat* status) {
  return fails() ? -1 : __real_stat(path, status);
}

int __wrap_memfd_create(const char* name, unsigned flags) {
  return fails() ? -1 : __real_memfd_create(name, flags);
}

int __wrap_open(const char* path, int flags, mode_t mode) {
  return fails() ? -1 : __real_open(path, flags, mode);
}

int __wrap_rename(const char* from, const char* to) {
  return fails() ? -1 : __real_rename(from, to);
}

ssize_t __wrap_getrandom(void* bytes, std::size_t size, unsigned flags) {
  return transfer(size, [&](std::size_t part) { return __real_getrandom(bytes, part, flags); });
}

ssize_t __wrap_read(int file, void* bytes, std::size_t size) {
  return transfer(size, [&](std::size_t part) { return __real_read(file, bytes, part); });
}

ssize_t __wrap_pread(int file, void* bytes, std::size_t size, off_t offset) {
  return transfer(size, [&](std::size_t part) { return __real_pread(file, bytes, part, offset); });
}

ssize_t __wrap_pwrite(int file, const void* bytes, std::size_t size, off_t offset) {
  return transfer(size, [&](std::size_t part) { return __real_pwrite(file, bytes, part, offset); });
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
