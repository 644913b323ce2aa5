#pragma once

// A kernel primitive on a GPU. The graph dispatches an export that has the primitive's name and no
// code worth running, and the driver launches the primitive's kernels in its place.
//
// The dispatch has a binding for each tensor and a 32-bit constant for each scalar, in the order of
// the CPU's operands. Its workgroup counts are ignored: `plan` decides them.
//
// A kernel gets those bindings, then two that the driver lends, then the constants. Under Vulkan
// they are the storage buffers of set 0 and push constants; under CUDA, pointer and `uint32_t`
// parameters. The lent ones are the scratch memory of `GpuPlan`, and a 32-bit status.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace M {

struct GpuKernel {
  std::string_view name;                 ///< Its entry point in `ptx`. That of `spirv` is `main`.
  std::span<const std::uint32_t> spirv;  ///< Empty without `MLN_ENABLE_VULKAN`.
  const char* ptx;                       ///< Null without `MLN_ENABLE_CUDA`.
  std::uint32_t threads;                 ///< Of a workgroup, all along x.
};

struct GpuLaunch {
  std::uint32_t kernel;                     ///< An index into `GpuPrimitive::kernels`.
  std::array<std::uint32_t, 3> workgroups;  ///< Each from 1 to 65,535.
};

/// `output = input * transpose(weights)`, for a driver to give to its vendor's library.
struct DenseProduct {
  /// Writes the weights to the scratch memory, as a row-major [outputs, inputs] matrix of f32.
  GpuLaunch unpack;
  std::uint64_t scratch_bytes;
  std::uint32_t rows, outputs, inputs;
  /// Runs on the product afterwards, if there is more to do. The input is the first binding, and
  /// the output the last.
  std::optional<GpuLaunch> finish;
};

/// The bytes of one binding that the kernels get in place of the whole, which may be more than a
/// device can bind.
struct BindingPart {
  std::uint32_t binding;
  std::uint64_t offset;  ///< A multiple of 64.
  std::uint64_t length;
};

/// What one dispatch of a primitive launches.
struct GpuPlan {
  /// The first `launch_count`, each after the one before it has ended.
  std::array<GpuLaunch, 2> launches{};
  std::uint32_t launch_count = 0;
  /// With unspecified contents, and shared by these launches alone.
  std::uint64_t scratch_bytes = 0;
  /// Set where that would be faster than `launches`.
  std::optional<DenseProduct> product{};
  /// A static text that says why the constants are refused, which fails the call.
  const char* error = nullptr;
  std::optional<BindingPart> part{};
};

/// It outlives every device that runs it.
struct GpuPrimitive {
  std::uint32_t binding_count;
  std::uint32_t constant_count;
  std::span<const GpuKernel> kernels;
  /// Called for every dispatch that is recorded, from any thread. Must not throw.
  GpuPlan (*plan)(std::span<const std::uint32_t> constants);
  /// Why the call has failed if a kernel sets its status to 1. Null if none does.
  const char* failure = nullptr;
};

/// An export whose name starts with this stands for a primitive.
inline constexpr std::string_view kGpuPrimitivePrefix = "mln_";

}  // namespace M
