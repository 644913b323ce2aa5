#pragma once

// How compiled graphs call a kernel primitive on the CPU: once per tile, from any worker thread.

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace M {

/// Bytes of `KernelContext::scratch`. Pages that no kernel touches cost no memory.
inline constexpr std::size_t kKernelScratchBytes = std::size_t{1} << 20;

/// What the worker that runs a tile lends to it.
struct KernelContext {
  /// `kKernelScratchBytes` bytes, 64-byte aligned, with unspecified contents.
  void* scratch;
  /// `KernelPrimitive::user_data`.
  void* user_data;
  /// A kernel that returns non-zero may point this at a static text that says why.
  const char* error;
};

/// A tensor operand, as generated code passes it.
struct KernelBuffer {
  std::uint8_t* base;
  std::int64_t offset;  ///< In bytes.

  template <typename T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(base + offset);
  }
};

/// The last two operands of every call. The tiles of one dispatch may run at once, and together
/// they do all of its work, whatever their number.
struct KernelTile {
  std::int64_t index;
  std::int64_t count;
};

/// `arguments` points at the call's operands in order: a `KernelBuffer` for each tensor, an
/// `int64_t` for each scalar, then a `KernelTile`. `context` points at a `KernelContext`.
/// Returns 0, or non-zero to fail the invocation. Must not throw.
using KernelFunction = int (*)(void* arguments, void* context, void* reserved);

struct GpuPrimitive;

struct KernelPrimitive {
  std::string_view name;
  KernelFunction function;
  void* user_data = nullptr;
  /// The same for a GPU, if there is one: see `gpu_primitive.hpp`.
  const GpuPrimitive* gpu = nullptr;
};

}  // namespace M
