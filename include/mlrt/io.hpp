#pragma once

// Moves bytes between a file and a Buffer of any device.
//
//   const M::Buffer weights = device->allocate(size, M::MemoryKind::Device);
//   const M::IoResult result = M::Io().read(descriptor, offset, weights);

#include <cstdint>
#include <memory>
#include <string>

#include <mlrt/buffer.hpp>

namespace M {

enum class IoPath {
  Direct,  ///< The buffer is host-visible, so the system used it in place.
  Staged,  ///< In pieces, through the driver's pinned memory.
  CuFile,  ///< Through NVIDIA's library for GPUDirect Storage.
};

struct IoResult {
  IoPath path;
  /// Why it was staged, if the buffer is CUDA memory and cuFile was allowed.
  std::string cufile_failure{};
};

/// Any number of threads may use one at once.
class Io {
 public:
  static constexpr const char* kCuFileLibrary = "libcufile.so.0";

  /// Opens `cufile_library` when it first meets CUDA memory. If that is empty, it always stages.
  explicit Io(std::string cufile_library = kCuFileLibrary);
  Io(Io&&) noexcept;
  Io& operator=(Io&&) noexcept;
  ~Io();

  /// Fills `target` from `offset` of an open file, and returns when that is done. Nothing need be
  /// aligned, so the file must not be opened with `O_DIRECT`. Its position stays. No work in
  /// progress on the device may use `target`.
  ///
  /// Throws E3521, with `target` unchanged, if the file is too short, and E3512 if `target` is
  /// read-only. After E3520, the system's refusal, or a failure of the device, it is partly filled.
  IoResult read(int descriptor, std::uint64_t offset, const Buffer& target) const;

  /// Likewise writes all of `source`, which may extend the file. It does not wait for the disk.
  IoResult write(int descriptor, std::uint64_t offset, const Buffer& source) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace M
