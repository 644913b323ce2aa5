#include "runtime/memory_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <mln/error.hpp>

#include "base/system_error.hpp"

namespace Mln {
namespace {

constexpr Error kRefused{3010, "cannot put the artifact's code in a memory file: {}"};

}  // namespace

MemoryFile::MemoryFile(std::span<const std::uint8_t> contents)
    : file_(::memfd_create("mln-code", MFD_CLOEXEC)) {
  if (!file_) raise(kRefused, system_error_text());
  while (!contents.empty()) {
    const ssize_t count = ::write(file_.get(), contents.data(), contents.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) raise(kRefused, system_error_text());
    contents = contents.subspan(static_cast<std::size_t>(count));
  }
}

std::string MemoryFile::path() const {
  return message("/proc/self/fd/{}", file_.get());
}

void MemoryFile::renumber() {
  const int higher = ::fcntl(file_.get(), F_DUPFD_CLOEXEC, file_.get() + 1);
  if (higher < 0) raise(kRefused, system_error_text());
  file_ = FileDescriptor(higher);
}

}  // namespace Mln
