#include "compiler/lowering/function.hpp"

#include <algorithm>

#include <mln/sdk/functional/control.hpp>

#include "compiler/lowering/barriers.hpp"
#include "compiler/lowering/boundary.hpp"
#include "compiler/lowering/chains.hpp"
#include "compiler/lowering/operations.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;

/// Defines the inputs as the function's arguments, and returns the declaration of each.
std::vector<std::string> declare_inputs(FunctionState& function, const Trace& trace,
                                        const Signature& signature) {
  Block& block = function.block();
  std::vector<std::string> declarations;
  for (std::size_t i = 0; i < trace.inputs.size(); ++i) {
    const Sdk::Tensor& input = trace.inputs[i];
    const bool by_value = signature.inputs[i].by_value;
    const Ssa argument =
        block.argument(by_value ? "i32" : boundary_type(input.shape, dtype_of(input)));
    declarations.push_back(argument.name + ": " + argument.type);
    // IREE would compute any result straight into a marked input, even while it still reads that
    // input. So only a cache is marked, and the Runtime copies the other aliased results.
    const auto alias = std::ranges::find(trace.aliases, i, &Trace::Alias::input);
    if (alias != trace.aliases.end() && alias->in_place) {
      declarations.back() += message(" {{iree.abi.output = {} : index}}", alias->result);
    }
    function.mark_argument(input);
    if (by_value) {
      function.define_integer(*input.def, argument);
      continue;
    }
    function.define(*input.def, import_input(block, argument, input.shape, dtype_of(input)),
                    input.result);
    // An empty Buffer can have any other extents, and a result may keep just those.
    if (std::ranges::count_if(input.shape, [](std::int64_t size) { return size <= 0; }) > 1) {
      OperationState(function, *input.def).require_size(function.tensor(input).type.extents);
    }
  }
  return declarations;
}

std::int64_t count_rngs(const Sdk::Operation& operation) {
  std::int64_t count = operation.kind() == "Rng" ? 1 : 0;
  if (const auto* loop = dynamic_cast<const Sdk::Functional::Loop*>(&operation)) {
    for (const Sdk::Operation* step : loop->body.operations) count += count_rngs(*step);
  }
  return count;
}

}  // namespace

RandomKeys random_keys_of(const Trace& whole) {
  RandomKeys keys;
  std::int64_t count = 0;
  for (const Sdk::Operation* operation : whole.operations) {
    keys[operation] = count;
    count += count_rngs(*operation);
  }
  return keys;
}

Signature signature_of(const Trace& trace, std::string symbol) {
  Signature signature{std::move(symbol), {}, {}, {}};
  for (const Sdk::Tensor& input : trace.inputs) {
    const bool is_aliased =
        std::ranges::count(trace.aliases, signature.inputs.size(), &Trace::Alias::input) != 0;
    const bool by_value =
        Sdk::is_int32_scalar(input) && input.def->results().size() == 1 && !is_aliased;
    signature.inputs.push_back({dtype_of(input), input.shape, by_value});
  }
  for (const Sdk::Tensor& result : trace.results) {
    signature.results.push_back({dtype_of(result), result.shape});
  }
  for (const Trace::Alias& alias : trace.aliases) {
    signature.aliases.emplace_back(alias.result, alias.input);
  }
  return signature;
}

std::string lower_function(ModuleState& module, const Trace& trace, const Signature& signature,
                           const std::string& path, const RandomKeys& random_keys) {
  std::int64_t next_key = 0;
  FunctionState function(module, next_key);
  function.block().locate(path);
  const std::vector<std::string> inputs = declare_inputs(function, trace, signature);
  const Barriers barriers(trace.operations, module.policies());
  const Chains chains(trace, module);
  for (const Sdk::Operation* operation : trace.operations) {
    next_key = random_keys.at(operation);
    if (!chains.lower(function, *operation)) lower_operation(function, *operation);
    barriers.apply(function, *operation);
  }

  function.block().locate(path);
  std::vector<Ssa> results;
  results.reserve(trace.results.size());
  for (const Sdk::Tensor& result : trace.results) {
    results.push_back(export_result(function.block(), function.tensor(result)));
  }
  function.block().statement("return {} : {}", names(results), types(results));
  return message("func.func @{}({}) -> ({}) {{\n{}}}\n", signature.symbol,
                 list(inputs, std::identity()), types(results), function.block().text());
}

}  // namespace Mln::Compiler
