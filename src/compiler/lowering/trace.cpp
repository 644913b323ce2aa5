#include "compiler/lowering/trace.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <mln/sdk/functional.hpp>
#include <mln/sdk/scope.hpp>

#include "compiler/lowering/function_state.hpp"
#include "sdk/graph/dependencies.hpp"

namespace Mln::Compiler {
namespace {

using Sdk::Operation;
using Sdk::Tensor;

constexpr Error kInvalidGraph{2021, "the graph is not valid: {}"};
constexpr std::size_t kCacheOperand = 3;
constexpr std::size_t kCacheResult = 1;

template <typename... Args>
void require(bool condition, const std::string& path, std::string_view reason,
             const Args&... arguments) {
  if (!condition)
    raise(diagnostic(kInvalidGraph, message(reason, arguments...)).with_location(path));
}

std::vector<Trace::Alias> checked_aliases(const Sdk::Module& root, const Trace& trace) {
  std::vector<Trace::Alias> aliases;
  for (const auto& pair : root.aliases()) {
    const std::size_t result = pair.first;
    const std::size_t input = pair.second;
    require(result < trace.results.size() && input < trace.inputs.size(), root.path(),
            "`aliases` pairs result {} with input {}, but there are {} results and {} inputs",
            result, input, trace.results.size(), trace.inputs.size());
    require(std::ranges::none_of(
                aliases,
                [&](const auto& other) { return other.result == result || other.input == input; }),
            root.path(), "`aliases` has result {} or input {} twice", result, input);
    const Tensor& made = trace.results[result];
    const Tensor& given = trace.inputs[input];
    require(made.shape == given.shape && dtype_of(made) == dtype_of(given), root.path(),
            "result {} is {}{} and cannot overwrite input {}, which is {}{}", result,
            dtype_of(made), made.shape, input, dtype_of(given), given.shape);
    const Tensor* origin = &made;
    while (const Tensor* earlier = cache_before(*origin)) origin = earlier;
    aliases.push_back({result, input, origin != &made && origin->def == given.def});
  }
  return aliases;
}

/// Attention writes into its cache. That is right only along one line from an aliased input to its
/// result, with nothing else reading the values in between.
void check_caches(const Trace& trace) {
  std::map<std::pair<const Operation*, std::size_t>, std::size_t> uses;
  for (const Operation* operation : trace.operations) {
    for (const Tensor& x : operation->operands()) ++uses[{x.def.get(), x.result}];
  }
  for (const Tensor& x : trace.results) ++uses[{x.def.get(), x.result}];

  std::set<const Operation*> in_line;
  for (const Trace::Alias& alias : trace.aliases) {
    if (!alias.in_place) continue;
    for (const Tensor* x = &trace.results[alias.result]; cache_before(*x) != nullptr;) {
      const Operation* attention = x->def.get();
      x = cache_before(*x);
      if (uses[{x->def.get(), x->result}] == 1) in_line.insert(attention);
    }
  }
  for (const Operation* operation : trace.operations) {
    require(operation->kind() != "CachedAttention" || in_line.contains(operation),
            operation->path(),
            "a cache must go from an input through each CachedAttention in turn to the result "
            "that `aliases` pairs with that input, and be used nowhere else");
  }
}

}  // namespace

bool is_source(const Operation& operation) {
  const std::string_view kind = operation.kind();
  return kind == "Input" || kind == "Const" || kind == "Literal";
}

const Tensor* cache_before(const Tensor& x) {
  const bool is_updated = x.def->kind() == "CachedAttention" && x.result == kCacheResult;
  return is_updated ? &x.def->operands()[kCacheOperand] : nullptr;
}

std::vector<const Operation*> in_dependency_order(std::span<const Tensor> inputs,
                                                  std::span<const Tensor> results) {
  std::vector<const Operation*> order;
  order.reserve(inputs.size());
  for (const Tensor& input : inputs) order.push_back(input.def.get());
  for (const Operation* operation : Sdk::operations_between(inputs, results)) {
    require(operation->kind() != "Input", operation->path(),
            "it uses an input other than those passed to this call of `graph`");
    order.push_back(operation);
  }
  return order;
}

std::vector<const Operation*> host_primitives_first(
    const std::vector<const Operation*>& operations) {
  // An operation's turn is that of the first primitive that needs it.
  std::map<const Operation*, std::size_t> turns;
  for (std::size_t i = 0; i < operations.size(); ++i) {
    const std::string_view kind = operations[i]->kind();
    turns[operations[i]] = kind == "Input" ? 0 : kind == "HostPrimitive" ? i : operations.size();
  }
  for (auto user = operations.rbegin(); user != operations.rend(); ++user) {
    for (const Tensor& x : (*user)->operands()) {
      const auto found = turns.find(x.def.get());
      if (found != turns.end()) found->second = std::min(found->second, turns[*user]);
    }
  }
  std::multimap<std::size_t, const Operation*> by_turn;
  for (const Operation* operation : operations) by_turn.emplace(turns[operation], operation);
  std::vector<const Operation*> order;
  order.reserve(operations.size());
  for (const auto& [turn, operation] : by_turn) order.push_back(operation);
  return order;
}

Trace trace_graph(Sdk::Module& root, const std::vector<Tensor>& specialization) {
  Trace trace;
  for (const Tensor& type : specialization) {
    trace.inputs.push_back(root.operations.insert<Sdk::Functional::Input>(type));
  }
  const Sdk::Scope scope(root.operations);
  trace.results = root.graph(trace.inputs);
  require(!trace.results.empty(), root.path(), "`graph` returned no result");
  for (std::size_t i = 0; i < trace.results.size(); ++i) {
    Tensor& result = trace.results[i];
    require(result.def != nullptr, root.path(), "`graph` returned a tensor that nothing computes");
    result = root.apply(result, trace.inputs, trace.results.size() == 1 ? "" : std::to_string(i));
  }
  trace.operations = host_primitives_first(in_dependency_order(trace.inputs, trace.results));
  trace.aliases = checked_aliases(root, trace);
  check_caches(trace);
  return trace;
}

}  // namespace Mln::Compiler
