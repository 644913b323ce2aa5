#include "mlrt/driver/gpu/executable.hpp"

#include <algorithm>

#include "mlrt/driver/command_checks.hpp"
#include "mlrt/driver/gpu/executable_file.hpp"

namespace M::Gpu {
namespace {

const GpuPrimitive& primitive_for(const KernelSignature& wanted, Backend& backend,
                                  std::span<const KernelPrimitive> kernels) {
  const auto found = std::ranges::find(kernels, wanted.name, &KernelPrimitive::name);
  const auto lacks_code = [&](const GpuKernel& kernel) {
    return backend.code_of(kernel).first.empty();
  };
  if (found == kernels.end() || found->gpu == nullptr ||
      std::ranges::any_of(found->gpu->kernels, lacks_code)) {
    raise_unknown_kernel(wanted.name);
  }
  const GpuPrimitive& primitive = *found->gpu;
  if (primitive.constant_count != wanted.constant_count ||
      primitive.binding_count != wanted.binding_count) {
    Mln::raise(DriverErrors::kCannotLoad,
               Mln::message("it gives `{}` {} constants and {} buffers, in place of {} and {}",
                            wanted.name, wanted.constant_count, wanted.binding_count,
                            primitive.constant_count, primitive.binding_count));
  }
  return primitive;
}

}  // namespace

GpuExecutable::GpuExecutable(Backend& backend, std::span<const std::uint8_t> code,
                             std::span<const KernelPrimitive> kernels)
    : backend_(backend) {
  const ExecutableFile file = backend.read_executable(code);
  code_->modules.resize(file.modules.size());
  for (const auto& [signature, module_index] : file.exports) {
    Function& function = functions_.emplace_back(
        Function{{signature.name, signature.constant_count, signature.binding_count}});
    if (signature.name.starts_with(kGpuPrimitivePrefix)) {
      function.primitive = &primitive_for(signature, backend, kernels);
      continue;
    }
    require_intact(module_index < file.modules.size());
    auto& module = code_->modules[module_index];
    if (!module) module = backend.load_module(file.modules[module_index]);
    function.kernel = code_->kernels.emplace_back(module->kernel(signature)).get();
  }
  for (std::uint32_t index = 0; index < functions_.size(); ++index) {
    indices_.emplace(functions_[index].info.name, index);
  }
}

GpuExecutable::~GpuExecutable() {
  backend_.invalidate_recordings();
  if (backend_.is_abandoned()) std::ignore = code_.release();
}

std::optional<std::uint32_t> GpuExecutable::find_function(std::string_view name) const {
  const auto found = indices_.find(name);
  return found != indices_.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<FunctionInfo> GpuExecutable::functions() const {
  std::vector<FunctionInfo> all(functions_.size());
  std::ranges::transform(functions_, all.begin(), &Function::info);
  return all;
}

}  // namespace M::Gpu
