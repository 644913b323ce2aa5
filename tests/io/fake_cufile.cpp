// Stands in for `libcufile.so.0`, with host addresses for the device's. It holds its caller to the
// rules in `cufile.h`, and moves less than it is asked to.

#include "fake_cufile.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>

#include "base/file_descriptor.hpp"
#include "mlrt/core/io/cufile_api.hpp"

using namespace M::CuFileApi;

#pragma GCC visibility push(default)
extern "C" {
Testing::FakeCuFile fake_cufile;
DriverOpen cuFileDriverOpen;
HandleRegister cuFileHandleRegister;
HandleDeregister cuFileHandleDeregister;
Read cuFileRead;
Write cuFileWrite;
}
#pragma GCC visibility pop

namespace {

constexpr int kInvalidOpenFlag = 5019;
constexpr int kInvalidValue = 5022;
constexpr std::size_t kMostBytes = 1'000'003;

template <typename Call, typename Byte>
ssize_t transfer(Call call, Handle handle, Byte* memory, std::size_t size, off_t offset) {
  int& left = fake_cufile.transfers_before_failure;
  if (left == 0) {
    errno = EIO;
    return fake_cufile.failure;
  }
  if (left > 0) --left;
  const int file = static_cast<Mln::FileDescriptor*>(handle)->get();
  return call(file, memory, std::min(size, kMostBytes), offset);
}

}  // namespace

Status cuFileDriverOpen() {
  ++fake_cufile.opens;
  return {fake_cufile.open_code, 0};
}

Status cuFileHandleRegister(Handle* handle, FileDescription* description) {
  if (fake_cufile.register_code != kSuccess) return {fake_cufile.register_code, 0};
  if (description->type != kOpaqueDescriptor || description->operations != nullptr) {
    return {kInvalidValue, 0};
  }
  const int flags = ::fcntl(description->file.descriptor, F_GETFL);
  if ((flags & O_DIRECT) == 0) return {kInvalidOpenFlag, 0};
  const std::string link = "/proc/self/fd/" + std::to_string(description->file.descriptor);
  *handle = new Mln::FileDescriptor(::open(link.c_str(), flags & O_ACCMODE));
  ++fake_cufile.handles;
  return {kSuccess, 0};
}

void cuFileHandleDeregister(Handle handle) {
  delete static_cast<Mln::FileDescriptor*>(handle);
  --fake_cufile.handles;
}

ssize_t cuFileRead(Handle handle, void* base, std::size_t size, off_t in_file, off_t in_memory) {
  return transfer(::pread, handle, static_cast<char*>(base) + in_memory, size, in_file);
}

ssize_t cuFileWrite(Handle handle, const void* base, std::size_t size, off_t in_file,
                    off_t in_memory) {
  return transfer(::pwrite, handle, static_cast<const char*>(base) + in_memory, size, in_file);
}
