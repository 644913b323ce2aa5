#pragma once

// The part of each primitive that all instruction sets share: it checks the operands, finds the
// tile's share of the work and hands that to a kernel.

#include <vector>

#include <mlrt/kernel_primitive.hpp>

#include "mlrt/kernels/kernel_set.hpp"

namespace M::Kernels {

/// The standard primitives over `kernels`, which must outlive them.
[[nodiscard]] std::vector<KernelPrimitive> primitives_of(const KernelSet& kernels);

}  // namespace M::Kernels
