#pragma once

// The standard kernel primitives, whose names and operands are in `arguments.hpp`.

#include <string_view>
#include <vector>

#include <mlrt/kernel_primitive.hpp>

namespace M::Kernels {

/// From the one that every CPU runs to the fastest.
enum class InstructionSet { Reference, Avx2, Avx512Vnni };

/// `reference`, `avx2` or `avx512-vnni`.
[[nodiscard]] std::string_view name_of(InstructionSet set);

/// Whether this CPU runs the kernels of `set`.
[[nodiscard]] bool is_supported(InstructionSet set);

[[nodiscard]] InstructionSet best_instruction_set();

/// Every standard primitive, in its version for `set`. Names and `user_data` live as long as the
/// process. One graph must take all of its primitives from one set, because the form of quantized
/// activations differs between them.
///
/// Throws Diagnostic unless `is_supported(set)`.
[[nodiscard]] std::vector<KernelPrimitive> standard_primitives(
    InstructionSet set = best_instruction_set());

}  // namespace M::Kernels
