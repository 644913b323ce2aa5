#pragma once

#include <optional>
#include <string_view>

#include <mlrt/buffer.hpp>

#include "mlrt/driver/cpu/command_buffer.hpp"

namespace M::Cpu {

struct TileFailure {
  const Command* command;
  int status;
  std::string_view kernel;  ///< Empty unless a kernel primitive failed.
  const char* reason;       ///< May be null.
};

/// What one thread needs to run tiles: its scratch memory, and its own contexts for the imports.
class alignas(128) Lane {
 public:
  Lane();
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;

  /// Runs tiles `[begin, end)` of `command`, counted from its first, up to the first that fails.
  [[nodiscard]] std::optional<TileFailure> run(const Command& command, std::uint32_t begin,
                                               std::uint32_t end) noexcept;

 private:
  struct ImportContext {
    KernelContext kernel;  ///< First, so that a kernel can read this struct as one.
    std::string_view name;
    Lane* lane;
  };

  void bind(const CpuExecutable& executable);
  static int call_import(KernelFunction function, void* arguments, void* context, void* reserved);

  Buffer memory_;
  std::uint8_t* scratch_;
  std::uint8_t* local_memory_;
  std::optional<TileFailure> import_failure_;
  std::uint64_t bound_executable_ = 0;
  Abi::Environment environment_{};
  std::array<KernelFunction, CpuExecutable::kMaxImports> imports_;
  std::array<void*, CpuExecutable::kMaxImports> context_pointers_;
  std::array<ImportContext, CpuExecutable::kMaxImports> contexts_;
};

}  // namespace M::Cpu
