#pragma once

#include <cstdint>
#include <map>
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

/// For each operation, the number of `Rng`s before it.
using RandomKeys = std::map<const Sdk::Operation*, std::int64_t>;

/// Of a whole specialization, so that its random numbers do not depend on how it is cut.
[[nodiscard]] RandomKeys random_keys_of(const Trace& whole);

/// The MLIR of `trace`, in the graph at `path`.
[[nodiscard]] std::string lower_function(ModuleState& module, const Trace& trace,
                                         const Signature& signature, const std::string& path,
                                         const RandomKeys& random_keys);

}  // namespace Mln::Compiler
