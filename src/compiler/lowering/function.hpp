#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/lowering/module_state.hpp"
#include "compiler/lowering/trace.hpp"

namespace Mln::Compiler {

/// How to call a function of a module.
struct Signature {
  struct Value {
    DType dtype;
    Sdk::Shape shape;
    /// Whether the function takes it as a VM integer.
    bool by_value = false;
  };
  std::string symbol;
  std::vector<Value> inputs;
  std::vector<Value> results;
  std::vector<std::pair<std::size_t, std::size_t>> aliases;
};

/// Of the function that `lower_function` makes of `trace`.
[[nodiscard]] Signature signature_of(const Trace& trace, std::string symbol);

/// The MLIR of `trace`, in the graph at `path`. `random_keys` counts the `Rng`s of the
/// specialization, which may have more functions than this.
[[nodiscard]] std::string lower_function(ModuleState& module, const Trace& trace,
                                         const Signature& signature, const std::string& path,
                                         std::int64_t& random_keys);

}  // namespace Mln::Compiler
