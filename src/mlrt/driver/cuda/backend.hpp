#pragma once

#include <mutex>

#include "mlrt/driver/cuda/library.hpp"
#include "mlrt/driver/gpu/backend.hpp"

namespace M::Cuda {

/// A GPU's primary context, which the host's own CUDA code shares.
class CudaBackend final : public Gpu::Backend {
 public:
  /// While it lives the context is current on this thread. What was current before comes back.
  class Scope {
   public:
    explicit Scope(CudaBackend& backend) : Scope(backend, std::nothrow) {
      backend.check("cuCtxPushCurrent", result_);
    }
    /// For destructors.
    Scope(const CudaBackend& backend, std::nothrow_t)
        : api_(backend.api_), result_(api_.cuCtxPushCurrent_v2(backend.context_)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      CUcontext popped = nullptr;
      if (is_entered()) api_.cuCtxPopCurrent_v2(&popped);
    }

    [[nodiscard]] bool is_entered() const { return result_ == CUDA_SUCCESS; }

   private:
    const Api& api_;
    CUresult result_;
  };

  CudaBackend(const Api& api, CUdevice device, DeviceInfo info, std::size_t memory_bytes);
  ~CudaBackend() override { api_.cuDevicePrimaryCtxRelease_v2(device_); }

  std::unique_ptr<Gpu::Block> allocate(std::size_t size, bool is_host_visible) override;
  Gpu::ExecutableFile read_executable(std::span<const std::uint8_t> file) override;
  std::pair<std::span<const std::uint8_t>, std::string_view> code_of(
      const GpuKernel& kernel) override;
  std::unique_ptr<Gpu::Module> load_module(std::span<const std::uint8_t> code) override;
  std::unique_ptr<Gpu::Stream> create_stream() override;
  bool multiplies() override;
  bool with_cuda_address(const Gpu::Region& region, const std::function<void(void*)>& use) override;

  [[nodiscard]] const Api& api() const { return api_; }
  /// Only if it `multiplies`.
  [[nodiscard]] const BlasApi& blas() const { return *blas_; }

  /// Throws the diagnostic for a `result` that is an error.
  void check(const char* call, CUresult result);

 private:
  Api api_;
  CUdevice device_;
  CUcontext context_ = nullptr;
  std::once_flag blas_opened_;
  std::optional<BlasApi> blas_;
};

/// Owns an object of the context.
template <typename Handle>
class Owned {
 public:
  using Destroy = CUresult (*)(Handle);

  Owned(const CudaBackend& backend, Destroy destroy) : backend_(backend), destroy_(destroy) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (handle_ == Handle{}) return;
    const CudaBackend::Scope scope(backend_, std::nothrow);
    if (scope.is_entered()) destroy_(handle_);
  }

  [[nodiscard]] Handle get() const { return handle_; }

  /// Calls `make(&handle, arguments...)`, and keeps the handle only if that succeeds.
  template <typename Make, typename... Arguments>
  [[nodiscard]] CUresult create(Make make, Arguments... arguments) {
    Handle made{};
    const CUresult result = make(&made, arguments...);
    if (result == CUDA_SUCCESS) handle_ = made;
    return result;
  }

 private:
  const CudaBackend& backend_;
  Destroy destroy_;
  Handle handle_{};
};

/// A Block's handle is its address on the device.
[[nodiscard]] inline CUdeviceptr address_of(const Gpu::Region& region) {
  return region.block + region.offset;
}

}  // namespace M::Cuda
