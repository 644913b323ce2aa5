#pragma once

// The imports that a user's host primitives supply. A graph declares one as
//
//   util.func private @module.name(<inputs>..., <a tensor like each result>...) -> (<results>...)
//       attributes {iree.abi.model = "coarse-fences"}
//
// With that model IREE adds a fence to wait for and one to signal, and carries on with the results
// before they are written. So they must have their memory at once, and the graph says how much with
// tensors of which only the dtype and shape count. Without it, the call waits for the primitive.

#include <span>
#include <vector>

#include <mlrt/host_primitive.hpp>

#include "mlrt/graphrt/vm/module.hpp"

namespace M::GraphRT {

/// The primitive for each of `module.user_imports`. Throws E3302, E3332 or E3333.
[[nodiscard]] std::vector<HostPrimitive> bind_user_imports(
    const Module& module, std::span<const HostPrimitive> primitives);

/// Throws E3332 unless `primitive` takes `given`.
void check_arity(const HostPrimitive& primitive, Arity given);

/// The handler of a call of `Module::user_imports[target]`.
const Instruction* call_user_import(Frame& frame, const Instruction* instruction);

}  // namespace M::GraphRT
