#pragma once

// All that a GPU driver has to supply. The rest of this folder makes a Device of it.

#include <sys/types.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <mlrt/device.hpp>
#include <mlrt/gpu_primitive.hpp>

#include "mlrt/driver/gpu/batch.hpp"

namespace M::Gpu {

/// One of the vendor's allocations. It starts at a multiple of `kBufferAlignment`.
struct Block {
  virtual ~Block() = default;

  std::uint64_t handle = 0;
  std::uint8_t* mapped = nullptr;  ///< Only if it is host-visible.
};

class Kernel {
 public:
  virtual ~Kernel() = default;

  /// It has too many constants to pass, and reads them from one more buffer.
  bool binds_constants = false;
};

struct KernelSignature {
  std::string name;
  std::uint32_t constant_count = 0;
  std::uint32_t binding_count = 0;
  /// 0 for IREE's SPIR-V, which has these in its code.
  std::array<std::uint32_t, 3> threads{};
  std::uint32_t shared_bytes = 0;
};

/// Loaded SPIR-V or PTX. It outlives its kernels.
class Module {
 public:
  virtual ~Module() = default;
  [[nodiscard]] virtual std::unique_ptr<Kernel> kernel(const KernelSignature& signature) = 0;
};

/// The contents of one of IREE's executables. The spans point into its file.
struct ExecutableFile {
  struct Export {
    KernelSignature signature;
    std::uint32_t module;
  };

  std::vector<Export> exports;
  std::vector<std::span<const std::uint8_t>> modules;
};

/// A Batch in the vendor's form. It is neither changed nor destroyed between `launch` and `wait`.
class Recording {
 public:
  virtual ~Recording() = default;

  /// `batch` stays as it is until the next call. `previous` is the one that this holds now, or
  /// null if nothing of that may be kept.
  virtual void record(const Batch& batch, const Batch* previous) = 0;
  /// If this throws, nothing is left running.
  virtual void launch() = 0;
  [[nodiscard]] virtual bool has_ended() = 0;
  virtual void wait() = 0;
  /// After `wait`: for each Timestamp step, the nanoseconds since the first.
  [[nodiscard]] virtual std::vector<std::int64_t> timestamps() = 0;
};

/// Runs its recordings in the order of their launches. It outlives them, and one thread at a time
/// uses it and them.
class Stream {
 public:
  virtual ~Stream() = default;
  [[nodiscard]] virtual std::unique_ptr<Recording> create_recording() = 0;
};

struct Capabilities {
  std::string_view executable_format;
  std::uint64_t max_block_bytes;
  std::uint64_t max_binding_bytes;
  std::uint64_t binding_alignment;
  std::array<std::uint32_t, 3> max_workgroups;
  bool has_timestamps;
  bool is_emulated = false;  ///< On the CPU.
};

/// An open GPU. Any thread may use it, and it outlives all that it makes.
class Backend {
 public:
  Backend(DeviceInfo info, const Capabilities& capabilities);
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::unique_ptr<Block> allocate(std::size_t size, bool is_host_visible) = 0;
  [[nodiscard]] virtual ExecutableFile read_executable(std::span<const std::uint8_t> file) = 0;
  /// The code of a primitive's kernel, empty if it has none for this backend, and its entry point.
  [[nodiscard]] virtual std::pair<std::span<const std::uint8_t>, std::string_view> code_of(
      const GpuKernel& kernel) = 0;
  [[nodiscard]] virtual std::unique_ptr<Module> load_module(std::span<const std::uint8_t> code) = 0;
  [[nodiscard]] virtual std::unique_ptr<Stream> create_stream() = 0;
  /// Whether it runs Product steps.
  [[nodiscard]] virtual bool multiplies() { return false; }
  /// See `DeviceMemory`.
  virtual bool with_cuda_address(const Region&, const std::function<void(void*)>&) { return false; }

  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  [[nodiscard]] const Capabilities& capabilities() const { return capabilities_; }

  /// Whether this is a forked child, which has none of the vendor's threads, or the process is
  /// exiting, and the vendor's library may have shut down. Then nothing may be called or destroyed,
  /// and no lock taken.
  [[nodiscard]] bool is_abandoned() const;
  [[nodiscard]] bool is_lost() const { return is_lost_ || is_abandoned(); }
  /// Throws E3423 if it is lost.
  void require_usable() const;

  /// The device stays lost.
  [[noreturn]] void raise_lost(const std::string& cause);
  [[noreturn]] void raise_out_of_memory(std::string_view cause) const;
  [[noreturn]] void raise_failed(std::string_view cause) const;
  [[noreturn]] void raise_past_limit(std::string_view what, std::string_view limit) const;

  /// Call it before a Block or a Kernel goes: its handle may come back as another's, which would
  /// make a stale Recording look current.
  void invalidate_recordings() { ++epoch_; }
  [[nodiscard]] std::uint64_t epoch() const { return epoch_; }

 private:
  DeviceInfo info_;
  Capabilities capabilities_;
  pid_t process_;
  std::once_flag first_loss_;
  std::string loss_;
  std::atomic<bool> is_lost_{false};
  std::atomic<std::uint64_t> epoch_{0};
};

}  // namespace M::Gpu
