#include "compiler/mlir/primitive_calls.hpp"

#include <mlrt/gpu_primitive.hpp>

namespace Mln::Compiler::Mlir {
namespace {

std::string executable(const std::string& name, const std::string& imports,
                       const std::vector<Ssa>& parameters, const std::string& body,
                       const std::string& attributes = {}) {
  return message(
      R"(stream.executable private @call_{} {{
  stream.executable.export public @{}_tile workgroups(%tiles: index) -> (index, index, index) {{
    %one = arith.constant 1 : index
    stream.return %tiles, %one, %one : index, index, index
  }}
  builtin.module {{
{}  func.func @{}_tile({}){} {{
{}  return
  }}
  }}
}}
)",
      name, name, imports, name,
      list(parameters, [](const Ssa& p) { return p.name + ": " + p.type; }), attributes, body);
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

/// An export with no code, which a GPU's driver replaces by the primitive of its name.
std::string placeholder_executable(Target target, const std::string& name, std::size_t inputs,
                                   std::size_t results, std::size_t scalars) {
  std::vector<std::string> bindings(inputs, R"("ReadOnly|Indirect")");
  bindings.resize(inputs + results, "Indirect");
  const bool is_vulkan = target == Target::Vulkan;
  const std::string_view format =
      is_vulkan ? R"("vulkan-spirv", "vulkan-spirv-fb")" : R"("cuda", "cuda-nvptx-fb")";
  // The name is in the path, since IREE merges executables that differ only in their symbols. The
  // data is a SPIR-V header, or spaces.
  const std::string object =
      message(R"(path = "{}.{}", data = dense<{}>)", name, is_vulkan ? "spv" : "ptx",
              is_vulkan ? R"("0x0302230700030100000000000100000000000000")" : "32");
  return message(
      R"(hal.executable.source private @call_{} attributes {{
  objects = #hal.executable.objects<{{
    #hal.executable.target<{}> = [#hal.executable.object<{{{} : vector<20xi8>}}>]}}>
}} {{
  hal.executable.export public @{} ordinal(0)
      layout(#hal.pipeline.layout<constants = {}, bindings = [{}], flags = Indirect>)
      count(%device: !hal.device) -> (index, index, index) {{
    %one = arith.constant 1 : index
    hal.return %one, %one, %one : index, index, index
  }} attributes {{workgroup_size = [1 : index, 1 : index, 1 : index]}}
}}
)",
      name, format, object, name, scalars, list(bindings, [](const std::string& flags) {
        return message("#hal.pipeline.binding<storage_buffer, {}>", flags);
      }));
}

Ssa tile_count(Block& block, const Extent& rows, const M::Kernels::Tiling& tiling) {
  const Ssa row_tiles =
      block.apply("arith.ceildivui", {rows.index(block), block.integer(tiling.rows_per_tile)});
  return block.apply("arith.muli", {row_tiles, block.integer(tiling.column_tiles)});
}

}  // namespace

std::vector<TensorValue> PrimitiveCalls::emit(Block& block, const PrimitiveCall& call) {
  const bool is_placeholder =
      target_ != Target::Cpu && call.name.starts_with(M::kGpuPrimitivePrefix);
  std::vector<Ssa> operands;
  std::vector<std::string> operand_types;
  const auto pass_scalar = [&](const Extent& scalar) {
    operand_types.emplace_back(is_placeholder ? "i32" : "i64");
    operands.push_back(block.cast("arith.index_cast", scalar.index(block), operand_types.back()));
  };
  const auto pass_tensor = [&](const TensorValue& tensor) {
    operands.push_back(tensor.ssa);
    operand_types.push_back(tensor.type.with_extents());
  };
  // Rows past 32 bits must not look like few: the kernel refuses this many.
  pass_scalar(is_placeholder && call.rows.is_dynamic()
                  ? block.apply("arith.minui", {call.rows.index(block), block.integer(INT32_MAX)})
                  : call.rows);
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
        is_placeholder
            ? placeholder_executable(target_, call.name, call.inputs.size(), results.size(),
                                     scalars)
            : forwarding_executable(call.name, call.inputs.size() + results.size(), scalars);
  }
  const std::string exported =
      is_placeholder ? call.name
                     : message("{}_tile[{}]", call.name, tile_count(block, call.rows, call.tiling));

  std::vector<std::string> result_types;
  result_types.reserve(results.size());
  for (const TensorType& type : results) result_types.push_back(type.string());
  const std::vector<Ssa> values = block.emit_many(
      result_types, message("flow.dispatch @call_{}::@{}({}) : ({}) -> ({})", call.name, exported,
                            names(operands), list(operand_types, std::identity()),
                            list(declared_results, std::identity())));
  std::vector<TensorValue> tensors;
  tensors.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) tensors.push_back({values[i], results[i]});
  return tensors;
}

std::string PrimitiveCalls::define(const std::vector<Ssa>& parameters, const std::string& body) {
  const auto [entry, is_new] =
      routines_.try_emplace(types(parameters) + body, message("routine_{}", routines_.size()));
  if (!is_new) return entry->second;
  const std::string as_written = message(
      " attributes {{translation_info = #iree_codegen.translation_info<"
      "pipeline = #iree_codegen.no_pipeline workgroup_size = [{}, 1, 1]>}}",
      kRoutineThreads);
  executables_[entry->second] =
      executable(entry->second, "", parameters, body, target_ == Target::Cpu ? "" : as_written);
  return entry->second;
}

std::string PrimitiveCalls::executables() const {
  std::string text;
  for (const auto& [name, executable] : executables_) text += executable;
  return text;
}

}  // namespace Mln::Compiler::Mlir
