#include "mlrt/driver/cpu/lane.hpp"

#include <utility>

namespace M::Cpu {

Lane::Lane()
    : memory_(Buffer::zeroed(kKernelScratchBytes + CpuExecutable::kMaxLocalMemoryBytes)),
      scratch_(memory_.mutable_bytes().data()),
      local_memory_(scratch_ + kKernelScratchBytes) {
  environment_.call_import = call_import;
  environment_.imports = imports_.data();
  environment_.import_contexts = context_pointers_.data();
}

void Lane::bind(const CpuExecutable& executable) {
  std::size_t index = 0;
  for (const KernelPrimitive& import : executable.imports()) {
    imports_[index] = import.function;
    contexts_[index] = {{scratch_, import.user_data, nullptr}, import.name, this};
    context_pointers_[index] = &contexts_[index];
    ++index;
  }
  environment_.constants = executable.constants().data();
  bound_executable_ = executable.id();
}

// A failure is noted here, so it does not matter what generated code does with the status.
int Lane::call_import(KernelFunction function, void* arguments, void* context, void* reserved) {
  const int status = function(arguments, context, reserved);
  if (status != 0) {
    auto& import = *static_cast<ImportContext*>(context);
    const char* reason = std::exchange(import.kernel.error, nullptr);
    import.lane->import_failure_ = {nullptr, status, import.name, reason};
  }
  return status;
}

std::optional<TileFailure> Lane::run(const Command& command, std::uint32_t begin,
                                     std::uint32_t end) noexcept {
  if (command.executable != nullptr && command.executable->id() != bound_executable_) {
    bind(*command.executable);
  }
  const Abi::DispatchState& grid = command.state;
  Abi::WorkgroupState tile{.x = begin,
                           .local_memory = local_memory_,
                           .local_memory_size = CpuExecutable::kMaxLocalMemoryBytes};
  if (begin >= grid.workgroup_count_x) {
    const std::uint32_t row = begin / grid.workgroup_count_x;
    tile.x = begin % grid.workgroup_count_x;
    tile.y = row % grid.workgroup_count_y;
    tile.z = static_cast<std::uint16_t>(row / grid.workgroup_count_y);
  }
  for (; begin != end; ++begin) {
    const int status = command.function(&environment_, &grid, &tile);
    if (import_failure_) {
      import_failure_->command = &command;
      return std::exchange(import_failure_, std::nullopt);
    }
    if (status != 0) return TileFailure{&command, status, {}, nullptr};
    if (++tile.x != grid.workgroup_count_x) continue;
    tile.x = 0;
    if (++tile.y != grid.workgroup_count_y) continue;
    tile.y = 0;
    ++tile.z;
  }
  return std::nullopt;
}

}  // namespace M::Cpu
