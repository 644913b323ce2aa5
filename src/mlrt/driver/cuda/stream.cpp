#include "mlrt/driver/cuda/stream.hpp"

#include "mlrt/driver/cuda/recording.hpp"

namespace M::Cuda {

CudaStream::CudaStream(CudaBackend& backend)
    : backend_(backend), stream_(backend, backend.api().cuStreamDestroy_v2) {
  const CudaBackend::Scope scope(backend);
  // It does not wait for the host's work on the default stream.
  backend.check("cuStreamCreate",
                stream_.create(backend.api().cuStreamCreate, CU_STREAM_NON_BLOCKING));
}

std::unique_ptr<Gpu::Recording> CudaStream::create_recording() {
  return Cuda::create_recording(backend_, *this);
}

void CudaStream::multiply(std::span<const Gpu::Region> operands,
                          std::span<const std::uint32_t> extents) {
  const BlasApi& api = backend_.blas();
  if (!blas_) blas_.emplace(backend_, api.cublasDestroy_v2);
  // Its default mode keeps every bit of f32: TF32 has to be asked for.
  if (blas_->get() == nullptr) check_blas("cublasCreate", blas_->create(api.cublasCreate_v2));
  check_blas("cublasSetStream", api.cublasSetStream_v2(blas_->get(), handle()));

  const auto matrix = [&](int index) {
    return reinterpret_cast<float*>(address_of(operands[index]));
  };
  const int rows = extents[0], outputs = extents[1], inputs = extents[2];
  const float one = 1, zero = 0;
  // cuBLAS is column-major, so it sees each matrix transposed, and computes the transposed result.
  check_blas("cublasSgemm",
             api.cublasSgemm_v2(blas_->get(), CUBLAS_OP_T, CUBLAS_OP_N, outputs, rows, inputs, &one,
                                matrix(1), inputs, matrix(0), inputs, &zero, matrix(2), outputs));
}

void CudaStream::check_blas(const char* call, cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  // Its statuses do not tell whether the context is lost.
  backend_.check("cuStreamSynchronize", backend_.api().cuStreamSynchronize(handle()));
  const std::string cause = Mln::message("`{}` returned {}", call, status);
  if (status == CUBLAS_STATUS_ALLOC_FAILED) backend_.raise_out_of_memory(cause);
  backend_.raise_failed(cause);
}

}  // namespace M::Cuda
