#pragma once

#include "mlrt/driver/cuda/backend.hpp"

namespace M::Cuda {

/// A CUDA stream. It runs steps one after the other, so a barrier is nothing to it.
class CudaStream final : public Gpu::Stream {
 public:
  explicit CudaStream(CudaBackend& backend);

  std::unique_ptr<Gpu::Recording> create_recording() override;

  [[nodiscard]] CUstream handle() const { return stream_.get(); }

  /// Starts a Product step. The context must be current.
  void multiply(std::span<const Gpu::Region> operands, std::span<const std::uint32_t> extents);

 private:
  void check_blas(const char* call, cublasStatus_t status);

  CudaBackend& backend_;
  Owned<CUstream> stream_;
  std::optional<Owned<cublasHandle_t>> blas_;
};

}  // namespace M::Cuda
