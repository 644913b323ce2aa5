#pragma once

#include <unordered_map>

#include "mlrt/driver/gpu/backend.hpp"

namespace M::Gpu {

/// IREE's kernels, compiled, and the primitives that stand in for its placeholders.
class GpuExecutable final : public Executable {
 public:
  /// Has a kernel or a primitive.
  struct Function {
    FunctionInfo info;
    const Kernel* kernel = nullptr;
    const GpuPrimitive* primitive = nullptr;
  };

  GpuExecutable(Backend& backend, std::span<const std::uint8_t> code,
                std::span<const KernelPrimitive> kernels);
  ~GpuExecutable() override;

  std::optional<std::uint32_t> find_function(std::string_view name) const override;
  std::vector<FunctionInfo> functions() const override;

  [[nodiscard]] std::span<const Function> table() const { return functions_; }

 private:
  struct Code {
    std::vector<std::unique_ptr<Module>> modules;
    std::vector<std::unique_ptr<Kernel>> kernels;
  };

  Backend& backend_;
  std::unique_ptr<Code> code_ = std::make_unique<Code>();
  std::vector<Function> functions_;
  std::unordered_map<std::string_view, std::uint32_t> indices_;
};

}  // namespace M::Gpu
