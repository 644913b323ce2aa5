"""The CUDA driver's own declarations agree with NVIDIA's headers."""

from pathlib import Path

import pytest
from support.project import ROOT, output_of, run

# Outside `M::Cuda`, the names in the lists are NVIDIA's.
CHECKS = r"""
#include <cstddef>
#include <type_traits>

#include <cublas_v2.h>
#include <cuda.h>

#include "mlrt/driver/cuda/api.hpp"

namespace Ours = M::Cuda;

#define CUDA(name, ...) static_assert(std::is_same_v<decltype(name), CUresult(__VA_ARGS__)>);
MLN_CUDA_FUNCTIONS(CUDA)
#define BLAS(name, ...) static_assert(std::is_same_v<decltype(name), cublasStatus_t(__VA_ARGS__)>);
MLN_CUBLAS_FUNCTIONS(BLAS)
#define CONSTANT(name, value) static_assert(name == Ours::name);
MLN_CUDA_CONSTANTS(CONSTANT)
static_assert(CU_MEMHOSTALLOC_DEVICEMAP == Ours::kHostAllocDeviceMap);

#define SIZE(type) static_assert(sizeof(type) == sizeof(Ours::type));
SIZE(CUresult) SIZE(CUdevice_attribute) SIZE(CUfunction_attribute) SIZE(CUjit_option)
SIZE(cublasOperation_t) SIZE(cublasStatus_t) SIZE(CUdevice) SIZE(CUdeviceptr)
SIZE(CUDA_KERNEL_NODE_PARAMS)

#define FIELD(name) static_assert( \
    offsetof(CUDA_KERNEL_NODE_PARAMS, name) == offsetof(Ours::CUDA_KERNEL_NODE_PARAMS, name));
FIELD(func) FIELD(gridDimX) FIELD(gridDimY) FIELD(gridDimZ) FIELD(blockDimX) FIELD(blockDimY)
FIELD(blockDimZ) FIELD(sharedMemBytes) FIELD(kernelParams) FIELD(extra) FIELD(kern) FIELD(ctx)

// A name that the headers redirect is an old function, which may take other arguments.
#include <string_view>
#define TEXT(name) #name
#define CURRENT(name, ...) \
  static_assert(std::string_view(#name) == TEXT(name) || #name == kRenamedInCuda13);
constexpr std::string_view kRenamedInCuda13 = "cuEventElapsedTime";
MLN_CUDA_FUNCTIONS(CURRENT)
MLN_CUBLAS_FUNCTIONS(CURRENT)
"""

_WHEELS = "lib/python3*/site-packages"
HEADERS = {
    # PyTorch's pins. NVIDIA's wheel of the runtime lacks `crt/`, and Triton's has it.
    "wheels": [
        *ROOT.glob(f".venv/oracle/{_WHEELS}/nvidia/cuda_runtime/include"),
        *ROOT.glob(f".venv/oracle/{_WHEELS}/nvidia/cublas/include"),
        *ROOT.glob(f".venv/oracle/{_WHEELS}/triton/backends/nvidia/include"),
    ],
    "toolkit": [*Path("/usr/local").glob("cuda/include")],
}


@pytest.mark.full
@pytest.mark.parametrize("source", HEADERS)
def test_every_function_constant_and_field_is_nvidias(source):
    if not HEADERS[source]:
        pytest.skip(f"needs the headers of CUDA's {source}")
    includes = [f"-isystem{folder}" for folder in HEADERS[source]]
    command = ["clang++-19", "-std=c++20", "-fsyntax-only", f"-I{ROOT / 'src'}", *includes]
    output_of(run(*command, "-xc++", "-", stdin=CHECKS.encode()))
