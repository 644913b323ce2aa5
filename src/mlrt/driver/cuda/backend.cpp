#include "mlrt/driver/cuda/backend.hpp"

#include <cstring>
#include <utility>

#include "mlrt/driver/cuda/module.hpp"
#include "mlrt/driver/cuda/ptx_file.hpp"
#include "mlrt/driver/cuda/stream.hpp"

namespace M::Cuda {
namespace {

/// Has one of the two.
struct MemoryBlock final : Gpu::Block {
  explicit MemoryBlock(const CudaBackend& backend)
      : on_device(backend, backend.api().cuMemFree_v2),
        on_host(backend, backend.api().cuMemFreeHost) {}

  Owned<CUdeviceptr> on_device;
  Owned<void*> on_host;
};

Gpu::Capabilities capabilities_with(std::size_t memory_bytes) {
  return {.executable_format = "cuda-nvptx-fb",
          .max_block_bytes = memory_bytes,
          .max_binding_bytes = memory_bytes,
          // The widest load. A misaligned one would cost the process its context.
          .binding_alignment = 16,
          .max_workgroups = {0x7FFF'FFFF, 0xFFFF, 0xFFFF},
          .has_timestamps = true};
}

}  // namespace

CudaBackend::CudaBackend(const Api& api, CUdevice device, DeviceInfo info, std::size_t memory_bytes)
    : Backend(std::move(info), capabilities_with(memory_bytes)), api_(api), device_(device) {
  check("cuDevicePrimaryCtxRetain", api_.cuDevicePrimaryCtxRetain(&context_, device_));
}

std::unique_ptr<Gpu::Block> CudaBackend::allocate(std::size_t size, bool is_host_visible) {
  const Scope scope(*this);
  auto block = std::make_unique<MemoryBlock>(*this);
  const CUresult result =
      is_host_visible ? block->on_host.create(api_.cuMemHostAlloc, size, kHostAllocDeviceMap)
                      : block->on_device.create(api_.cuMemAlloc_v2, size);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    raise_out_of_memory(Mln::message("it cannot allocate {} bytes", size));
  }
  check(is_host_visible ? "cuMemHostAlloc" : "cuMemAlloc", result);
  CUdeviceptr address = block->on_device.get();
  if (is_host_visible) {
    block->mapped = static_cast<std::uint8_t*>(block->on_host.get());
    check("cuMemHostGetDevicePointer",
          api_.cuMemHostGetDevicePointer_v2(&address, block->mapped, 0));
  }
  block->handle = address;
  return block;
}

Gpu::ExecutableFile CudaBackend::read_executable(std::span<const std::uint8_t> file) {
  return read_ptx_file(file);
}

std::pair<std::span<const std::uint8_t>, std::string_view> CudaBackend::code_of(
    const GpuKernel& kernel) {
  if (kernel.ptx == nullptr) return {};
  return {{reinterpret_cast<const std::uint8_t*>(kernel.ptx), std::strlen(kernel.ptx)},
          kernel.name};
}

std::unique_ptr<Gpu::Module> CudaBackend::load_module(std::span<const std::uint8_t> code) {
  return load_ptx(*this, code);
}

std::unique_ptr<Gpu::Stream> CudaBackend::create_stream() {
  return std::make_unique<CudaStream>(*this);
}

bool CudaBackend::multiplies() {
  const Scope scope(*this);
  std::call_once(blas_opened_, [&] { blas_ = open_cublas(); });
  return blas_.has_value();
}

bool CudaBackend::with_cuda_address(const Gpu::Region& region,
                                    const std::function<void(void*)>& use) {
  const Scope scope(*this);
  use(reinterpret_cast<void*>(address_of(region)));
  return true;
}

void CudaBackend::check(const char* call, CUresult result) {
  if (result == CUDA_SUCCESS) return;
  const std::string cause = describe(api_, call, result);
  switch (result) {
#define MLN_CASE(name, value) case name:
    MLN_CUDA_FATAL_ERRORS(MLN_CASE)
#undef MLN_CASE
    raise_lost(cause);
    case CUDA_ERROR_OUT_OF_MEMORY:
      raise_out_of_memory(cause);
    default:
      raise_failed(cause);
  }
}

}  // namespace M::Cuda
