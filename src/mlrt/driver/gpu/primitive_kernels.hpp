#pragma once

#include <map>
#include <mutex>

#include "mlrt/driver/gpu/backend.hpp"

namespace M::Gpu {

/// The kernels of primitives. Each is compiled when it is first launched, once for a device: a
/// model uses few of them, but from many executables. Any thread may use it.
class PrimitiveKernels {
 public:
  explicit PrimitiveKernels(Backend& backend) : backend_(backend) {}

  [[nodiscard]] const Kernel& get(const GpuPrimitive& primitive, std::uint32_t index) {
    const GpuKernel& source = primitive.kernels[index];
    const std::lock_guard lock(mutex_);
    auto& kernel = kernels_[{&source, primitive.constant_count, primitive.binding_count}];
    if (kernel) return *kernel;
    const auto [code, entry_point] = backend_.code_of(source);
    auto& module = modules_[code.data()];
    if (!module) module = backend_.load_module(code);
    constexpr std::uint32_t kLentBindings = 2;
    kernel = module->kernel({std::string(entry_point),
                             primitive.constant_count,
                             primitive.binding_count + kLentBindings,
                             {source.threads, 1, 1}});
    return *kernel;
  }

 private:
  Backend& backend_;
  std::mutex mutex_;
  std::map<const void*, std::unique_ptr<Module>> modules_;
  std::map<std::tuple<const GpuKernel*, std::uint32_t, std::uint32_t>, std::unique_ptr<Kernel>>
      kernels_;
};

}  // namespace M::Gpu
