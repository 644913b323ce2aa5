#include "compiler/mlir/primitive_calls.hpp"

namespace Mln::Compiler::Mlir {
namespace {

std::string executable(const std::string& name, const std::string& imports,
                       const std::vector<Ssa>& parameters, const std::string& body) {
  return message(
      R"(stream.executable private @call_{} {{
  stream.executable.export public @{}_tile workgroups(%tiles: index) -> (index, index, index) {{
    %one = arith.constant 1 : index
    stream.return %tiles, %one, %one : index, index, index
  }}
  builtin.module {{
{}  func.func @{}_tile({}) {{
{}  return
  }}
  }}
}}
)",
      name, name, imports, name,
      list(parameters, [](const Ssa& p) { return p.name + ": " + p.type; }), body);
}

/// An executable whose every workgroup passes its operands on to the import `name`.
std::string forwarding_executable(const std::string& name, std::size_t buffers,
                                  std::size_t scalars) {
  Block body("k");
  std::vector<Ssa> parameters;
  parameters.reserve(scalars + buffers);
  for (std::size_t i = 0; i < scalars; ++i) parameters.push_back(body.argument("i64"));
  std::vector<Ssa> operands;
  for (std::size_t i = 0; i < buffers; ++i) {
    const Ssa& binding = parameters.emplace_back(body.argument("!stream.binding"));
    const Ssa bytes =
        body.emit("memref<1xi8>", "stream.binding.subspan {}[{}] : !stream.binding -> memref<1xi8>",
                  binding, body.integer(0));
    const std::vector<Ssa> parts =
        body.emit_many({"memref<i8>", "index", "index", "index"},
                       message("iree_codegen.extract_strided_metadata {} : memref<1xi8> -> "
                               "memref<i8>, index, index, index",
                               bytes));
    operands.insert(operands.end(), parts.begin(), parts.begin() + 2);
  }
  operands.insert(operands.end(), parameters.begin(), parameters.begin() + scalars);
  operands.push_back(body.emit("index", "stream.dispatch.workgroup.id[0] : index"));
  operands.push_back(body.emit("index", "stream.dispatch.workgroup.count[0] : index"));
  body.statement("func.call @{}({}) : ({}) -> ()", name, names(operands), types(operands));

  return executable(name,
                    message("  func.func private @{}({}) attributes {{llvm.bareptr = true}}\n",
                            name, types(operands)),
                    parameters, body.text());
}

Ssa tile_count(Block& block, const Extent& rows, const M::Kernels::Tiling& tiling) {
  const Ssa row_tiles =
      block.apply("arith.ceildivui", {rows.index(block), block.integer(tiling.rows_per_tile)});
  return block.apply("arith.muli", {row_tiles, block.integer(tiling.column_tiles)});
}

}  // namespace

std::vector<TensorValue> PrimitiveCalls::emit(Block& block, const PrimitiveCall& call) {
  std::vector<Ssa> operands;
  std::vector<std::string> operand_types;
  const auto pass_scalar = [&](const Extent& scalar) {
    operands.push_back(block.cast("arith.index_cast", scalar.index(block), "i64"));
    operand_types.emplace_back("i64");
  };
  const auto pass_tensor = [&](const TensorValue& tensor) {
    operands.push_back(tensor.ssa);
    operand_types.push_back(tensor.type.with_extents());
  };
  pass_scalar(call.rows);
  for (const Extent& scalar : call.scalars) pass_scalar(scalar);
  const std::size_t scalars = operands.size();
  for (const TensorValue& input : call.inputs) pass_tensor(input);

  std::vector<TensorType> results;
  std::vector<std::string> declared_results;
  if (call.in_place) {
    pass_tensor(*call.in_place);
    results.push_back(call.in_place->type);
    // Naming an operand as a result ties the two to one storage.
    const std::vector<Ssa> extents = call.in_place->type.dynamic_extents();
    declared_results.push_back(call.in_place->ssa.name +
                               (extents.empty() ? "" : "{" + names(extents) + "}"));
  }
  if (call.output) {
    results.push_back(*call.output);
    declared_results.push_back(call.output->with_extents());
  }
  if (!executables_.contains(call.name)) {
    executables_[call.name] =
        forwarding_executable(call.name, call.inputs.size() + results.size(), scalars);
  }

  std::vector<std::string> result_types;
  result_types.reserve(results.size());
  for (const TensorType& type : results) result_types.push_back(type.string());
  const std::vector<Ssa> values = block.emit_many(
      result_types,
      message("flow.dispatch @call_{}::@{}_tile[{}]({}) : ({}) -> ({})", call.name, call.name,
              tile_count(block, call.rows, call.tiling), names(operands),
              list(operand_types, std::identity()), list(declared_results, std::identity())));
  std::vector<TensorValue> tensors;
  tensors.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) tensors.push_back({values[i], results[i]});
  return tensors;
}

std::string PrimitiveCalls::define(const std::vector<Ssa>& parameters, const std::string& body) {
  const auto [entry, is_new] =
      routines_.try_emplace(types(parameters) + body, message("routine_{}", routines_.size()));
  if (is_new) executables_[entry->second] = executable(entry->second, "", parameters, body);
  return entry->second;
}

std::string PrimitiveCalls::executables() const {
  std::string text;
  for (const auto& [name, executable] : executables_) text += executable;
  return text;
}

}  // namespace Mln::Compiler::Mlir
