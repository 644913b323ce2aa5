#pragma once

// What IO uses of cuFile's C interface. tests/io/test_cufile.py compares it with `cufile.h`.

#include <sys/types.h>

#include <cstddef>

namespace M::CuFileApi {

inline constexpr int kSuccess = 0;
inline constexpr int kDriverAlreadyOpen = 5026;
inline constexpr int kOpaqueDescriptor = 1;

struct Status {
  int code;
  int cuda_code;
};

struct FileDescription {
  int type;
  union {
    int descriptor;
    void* windows_handle;
  } file;
  const void* operations;
};

using Handle = void*;

using DriverOpen = Status();
using HandleRegister = Status(Handle*, FileDescription*);
using HandleDeregister = void(Handle);
/// These return how many bytes they moved, or -1 and set `errno`, or minus a `Status::code`.
using Read = ssize_t(Handle, void* base, std::size_t size, off_t file_offset, off_t memory_offset);
using Write = ssize_t(Handle, const void* base, std::size_t size, off_t file_offset,
                      off_t memory_offset);

}  // namespace M::CuFileApi
