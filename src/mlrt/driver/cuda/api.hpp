#pragma once

// The parts of CUDA 12's driver API and of cuBLAS that are in use, under NVIDIA's names, so that
// building needs no toolkit. `tests/driver/test_cuda_api.py` compares them with NVIDIA's headers.

#include <cstddef>

// clang-format off
#define MLN_CUDA_FUNCTIONS(F) \
  F(cuInit, unsigned) \
  F(cuGetErrorName, CUresult, const char**) \
  F(cuDeviceGetCount, int*) \
  F(cuDeviceGet, CUdevice*, int) \
  F(cuDeviceGetName, char*, int, CUdevice) \
  F(cuDeviceGetAttribute, int*, CUdevice_attribute, CUdevice) \
  F(cuDeviceTotalMem_v2, std::size_t*, CUdevice) \
  F(cuDevicePrimaryCtxRetain, CUcontext*, CUdevice) \
  F(cuDevicePrimaryCtxRelease_v2, CUdevice) \
  F(cuCtxPushCurrent_v2, CUcontext) \
  F(cuCtxPopCurrent_v2, CUcontext*) \
  F(cuMemAlloc_v2, CUdeviceptr*, std::size_t) \
  F(cuMemFree_v2, CUdeviceptr) \
  F(cuMemHostAlloc, void**, std::size_t, unsigned) \
  F(cuMemHostGetDevicePointer_v2, CUdeviceptr*, void*, unsigned) \
  F(cuMemFreeHost, void*) \
  F(cuMemcpyAsync, CUdeviceptr, CUdeviceptr, std::size_t, CUstream) \
  F(cuMemsetD32Async, CUdeviceptr, unsigned, std::size_t, CUstream) \
  F(cuModuleLoadDataEx, CUmodule*, const void*, unsigned, CUjit_option*, void**) \
  F(cuModuleUnload, CUmodule) \
  F(cuModuleGetFunction, CUfunction*, CUmodule, const char*) \
  F(cuFuncSetAttribute, CUfunction, CUfunction_attribute, int) \
  F(cuLaunchKernel, CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, CUstream, void**, void**) \
  F(cuStreamCreate, CUstream*, unsigned) \
  F(cuStreamSynchronize, CUstream) \
  F(cuStreamDestroy_v2, CUstream) \
  F(cuEventCreate, CUevent*, unsigned) \
  F(cuEventRecord, CUevent, CUstream) \
  F(cuEventQuery, CUevent) \
  F(cuEventSynchronize, CUevent) \
  F(cuEventElapsedTime, float*, CUevent, CUevent) \
  F(cuEventDestroy_v2, CUevent) \
  F(cuGraphCreate, CUgraph*, unsigned) \
  F(cuGraphAddKernelNode_v2, CUgraphNode*, CUgraph, const CUgraphNode*, std::size_t, \
    const CUDA_KERNEL_NODE_PARAMS*) \
  F(cuGraphInstantiateWithFlags, CUgraphExec*, CUgraph, unsigned long long) \
  F(cuGraphExecKernelNodeSetParams_v2, CUgraphExec, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS*) \
  F(cuGraphLaunch, CUgraphExec, CUstream) \
  F(cuGraphExecDestroy, CUgraphExec) \
  F(cuGraphDestroy, CUgraph)

#define MLN_CUBLAS_FUNCTIONS(F) \
  F(cublasCreate_v2, cublasHandle_t*) \
  F(cublasDestroy_v2, cublasHandle_t) \
  F(cublasSetStream_v2, cublasHandle_t, CUstream) \
  F(cublasSgemm_v2, cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, \
    const float*, const float*, int, const float*, int, const float*, float*, int)

// After one of these, every call in the context fails.
#define MLN_CUDA_FATAL_ERRORS(C) \
  C(CUDA_ERROR_DEINITIALIZED, 4) \
  C(CUDA_ERROR_ECC_UNCORRECTABLE, 214) \
  C(CUDA_ERROR_ILLEGAL_ADDRESS, 700) \
  C(CUDA_ERROR_LAUNCH_TIMEOUT, 702) \
  C(CUDA_ERROR_CONTEXT_IS_DESTROYED, 709) \
  C(CUDA_ERROR_ASSERT, 710) \
  C(CUDA_ERROR_HARDWARE_STACK_ERROR, 714) \
  C(CUDA_ERROR_ILLEGAL_INSTRUCTION, 715) \
  C(CUDA_ERROR_MISALIGNED_ADDRESS, 716) \
  C(CUDA_ERROR_INVALID_ADDRESS_SPACE, 717) \
  C(CUDA_ERROR_INVALID_PC, 718) \
  C(CUDA_ERROR_LAUNCH_FAILED, 719) \
  C(CUDA_ERROR_MPS_CLIENT_TERMINATED, 810) \
  C(CUDA_ERROR_EXTERNAL_DEVICE, 911)

#define MLN_CUDA_CONSTANTS(C) \
  MLN_CUDA_FATAL_ERRORS(C) \
  C(CUDA_SUCCESS, 0) \
  C(CUDA_ERROR_OUT_OF_MEMORY, 2) \
  C(CUDA_ERROR_NOT_READY, 600) \
  C(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 41) \
  C(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
  C(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8) \
  C(CU_JIT_ERROR_LOG_BUFFER, 5) \
  C(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6) \
  C(CU_STREAM_NON_BLOCKING, 1) \
  C(CU_EVENT_DEFAULT, 0) \
  C(CU_EVENT_DISABLE_TIMING, 2) \
  C(CUBLAS_STATUS_SUCCESS, 0) \
  C(CUBLAS_STATUS_ALLOC_FAILED, 3) \
  C(CUBLAS_OP_N, 0) \
  C(CUBLAS_OP_T, 1)
// clang-format on

namespace M::Cuda {

// Enumerations.
using CUresult = unsigned;
using CUdevice_attribute = unsigned;
using CUfunction_attribute = unsigned;
using CUjit_option = unsigned;
using cublasOperation_t = unsigned;
using cublasStatus_t = unsigned;

using CUdevice = int;
using CUdeviceptr = unsigned long long;
using CUcontext = struct CUctx_st*;
using CUevent = struct CUevent_st*;
using CUfunction = struct CUfunc_st*;
using CUgraph = struct CUgraph_st*;
using CUgraphExec = struct CUgraphExec_st*;
using CUgraphNode = struct CUgraphNode_st*;
using CUmodule = struct CUmod_st*;
using CUstream = struct CUstream_st*;
using cublasHandle_t = struct cublasContext*;

struct CUDA_KERNEL_NODE_PARAMS {
  CUfunction func;
  unsigned gridDimX, gridDimY, gridDimZ;
  unsigned blockDimX, blockDimY, blockDimZ;
  unsigned sharedMemBytes;
  void** kernelParams;
  void** extra;
  void* kern;
  CUcontext ctx;
};

#define MLN_DEFINE(name, value) inline constexpr unsigned name = value;
MLN_CUDA_CONSTANTS(MLN_DEFINE)
#undef MLN_DEFINE
/// `CU_MEMHOSTALLOC_DEVICEMAP`, which is a macro.
inline constexpr unsigned kHostAllocDeviceMap = 2;

struct Api {
#define MLN_DECLARE(name, ...) CUresult (*name)(__VA_ARGS__);
  MLN_CUDA_FUNCTIONS(MLN_DECLARE)
#undef MLN_DECLARE
};

struct BlasApi {
#define MLN_DECLARE(name, ...) cublasStatus_t (*name)(__VA_ARGS__);
  MLN_CUBLAS_FUNCTIONS(MLN_DECLARE)
#undef MLN_DECLARE
};

}  // namespace M::Cuda
