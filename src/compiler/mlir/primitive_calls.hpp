#pragma once

// Dispatches that call a kernel primitive by name, in the form of <mlrt/kernel_primitive.hpp> or of
// <mlrt/gpu_primitive.hpp>.

#include <bit>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/mlir/tensors.hpp"
#include "compiler/target.hpp"
#include "mlrt/kernels/tiling.hpp"

namespace Mln::Compiler::Mlir {

inline constexpr std::int64_t kRoutineThreads = 64;

/// The members are in the order of the primitive's arguments.
struct PrimitiveCall {
  std::string name;
  std::vector<TensorValue> inputs;
  std::optional<TensorValue> in_place{};
  std::optional<TensorType> output{};
  Extent rows;
  Extents scalars;
  M::Kernels::Tiling tiling;
};

/// `value` as the scalar of an argument such as `scale_bits`.
[[nodiscard]] inline std::int64_t f32_bits(double value) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

/// The primitives that a module calls.
class PrimitiveCalls {
 public:
  explicit PrimitiveCalls(Target target) : target_(target) {}

  [[nodiscard]] Target target() const { return target_; }

  /// Returns the updated `in_place` and the `output`, those that the call has.
  std::vector<TensorValue> emit(Block& block, const PrimitiveCall& call);

  /// Adds a primitive whose code is the MLIR `body`, and returns its name. On a GPU, each of its
  /// workgroups has `kRoutineThreads` threads.
  std::string define(const std::vector<Ssa>& parameters, const std::string& body);

  /// A number that no earlier call has returned.
  std::int64_t new_serial() { return serials_++; }

  /// The module-level executables behind the calls so far.
  [[nodiscard]] std::string executables() const;

 private:
  Target target_;
  std::map<std::string, std::string> executables_;
  /// The name of each text that `define` has had.
  std::map<std::string, std::string> routines_;
  std::int64_t serials_ = 0;
};

}  // namespace Mln::Compiler::Mlir
