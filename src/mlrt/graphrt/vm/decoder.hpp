#pragma once

#include <span>

#include "mlrt/graphrt/vm/module.hpp"
#include "mlrt/graphrt/vm/primitive_registry.hpp"

namespace M::GraphRT {

/// Verifies a `.vmfb`, so that running it needs no check of a register, a branch or a signature,
/// and binds its imports. The result points into `bytecode`, but not into `primitives`.
///
/// Safe on any bytes. Throws E3300, E3301 or E3302.
[[nodiscard]] Module decode_module(std::span<const std::uint8_t> bytecode,
                                   const PrimitiveRegistry& primitives);

}  // namespace M::GraphRT
