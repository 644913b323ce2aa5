// A cuBLAS that logs its products on the streams of `fake_cuda.hpp`.

#include "fake_cuda.hpp"

namespace M::Cuda {
namespace {

using namespace FakeCuda;

struct Blas : Object {
  CUstream stream = nullptr;
};

}  // namespace

extern "C" {

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  FAKE_ENTER();
  make<cublasHandle_t, Blas>(handle, "cuBLAS handle");
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  return destroy(__func__, handle, "cuBLAS handle");
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, CUstream stream) {
  FAKE_ENTER();
  static_cast<Blas&>(find(handle, "cuBLAS handle")).stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

/// Its arguments are logged as A, B, C, then the rest in order but for `alpha` and `beta`.
cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                              int m, int n, int k, const float* alpha, const float* a, int lda,
                              const float* b, int ldb, const float* beta, float* c, int ldc) {
  FAKE_ENTER();
  require(*alpha == 1 && *beta == 0, "a product is scaled");
  require(lda >= (op_a == CUBLAS_OP_N ? m : k) && ldb >= (op_b == CUBLAS_OP_N ? k : n) && ldc >= m,
          "a leading dimension is too small");
  Work work{"sgemm"};
  for (const float* matrix : {a, b, static_cast<const float*>(c)}) {
    work.arguments.push_back(reinterpret_cast<std::uint64_t>(matrix));
  }
  for (const int number : {int(op_a), int(op_b), m, n, k, lda, ldb, ldc}) {
    work.arguments.push_back(number);
  }
  enqueue(static_cast<Blas&>(find(handle, "cuBLAS handle")).stream, work);
  return CUBLAS_STATUS_SUCCESS;
}
}

}  // namespace M::Cuda
