#include "base/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <mln/error.hpp>

#include "base/system_error.hpp"

namespace Mln {
namespace {

constexpr Error kUnreadable{606, "cannot read `{}`: {}"};

}  // namespace

MappedFile::MappedFile(const std::string& path, bool stays_open) {
  // Without O_NONBLOCK, opening a named pipe waits for a writer.
  FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) raise(kUnreadable, path, system_error_text());
  if (!S_ISREG(status.st_mode)) raise(kUnreadable, path, "it is not a regular file");
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return;
  void* data = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (data == MAP_FAILED) raise(kUnreadable, path, system_error_text());
  mapping_ = {static_cast<std::uint8_t*>(data), Unmap{size}};
  if (stays_open) file_ = std::move(file);
}

void MappedFile::Unmap::operator()(std::uint8_t* data) const {
  ::munmap(data, size);
}

}  // namespace Mln
