// Writes what IREE's `coarse-fences` model makes of an import, as `mlrt/graphrt/user/imports.hpp`
// describes it. IREE's own wrapper would fix one shape for each name, and lose dynamic extents.

#include "compiler/lowering/host_primitive.hpp"

#include "compiler/lowering/boundary.hpp"
#include "compiler/lowering/operations.hpp"
#include "compiler/mlir/conversion.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using Sdk::Functional::HostPrimitive;

constexpr const char* kFence = "!hal.fence";

std::string views(std::size_t count) {
  return list(std::vector<std::string>(count, kBufferView), std::identity());
}

/// The element type that tells the primitive of `dtype`, which the graph holds without a sign.
std::string exact_element(DType dtype) {
  if (dtype == DType::Bool) return "i1";
  return (dtype_name(dtype).starts_with('u') ? "u" : "") + element_type(dtype);
}

/// The attribute keeps the Block from taking it for an earlier fence.
Ssa new_fence(Block& block, std::string_view role, std::size_t call) {
  const Ssa device =
      block.emit("!hal.device", "hal.devices.get {} : !hal.device", block.integer(0));
  return block.emit(kFence,
                    "hal.fence.create device({} : {}) flags(\"None\") : {} attributes {{{} = {}}}",
                    device, device.type, kFence, role, call);
}

/// Views of `inputs`, which are ready once `wait` is reached.
std::vector<Ssa> exported(Block& block, const std::vector<TensorValue>& inputs, const Ssa& wait) {
  std::vector<Ssa> values;
  std::vector<std::string> value_types;
  for (const TensorValue& x : inputs) {
    values.push_back(x.ssa);
    value_types.push_back(x.ssa.type);
  }
  values = block.emit_many(value_types, message("hal.tensor.barrier join({} : {}) => {} : {}",
                                                names(values), types(values), wait, kFence));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const TensorType& type = inputs[i].type;
    std::string exact = type.string();
    const std::size_t held = element_type(type.dtype).size();
    exact.replace(exact.size() - 1 - held, held, exact_element(type.dtype));
    values[i] = block.emit(kBufferView, "hal.tensor.export {} : {} as {} -> {}", values[i], exact,
                           type.with_extents(), kBufferView);
  }
  return values;
}

/// A view with no memory.
Ssa described(Block& block, const TensorType& type) {
  const Ssa none = block.emit(kBuffer, "util.null : {}", kBuffer);
  return buffer_view(block, none, 0, type.extents, exact_element(type.dtype));
}

TensorValue awaited(Block& block, const Ssa& view, const Ssa& signal, TensorType type) {
  const DType dtype = type.dtype;
  // Any byte but 0 is a true `Bool`.
  if (dtype == DType::Bool) type.dtype = DType::UInt8;
  const Ssa value = block.emit(type.string(), "hal.tensor.import wait({}) => {} : {} -> {}", signal,
                               view, kBufferView, type.with_extents());
  return convert(block, {value, type}, dtype);
}

std::vector<TensorType> result_types(OperationState& state, const HostPrimitive& operation) {
  std::vector<TensorType> results;
  std::size_t like = operation.input_count;
  for (const Sdk::Tensor& x : operation.results()) {
    results.push_back(
        {Sdk::is_static(x.shape) ? Extents(x.shape.begin(), x.shape.end()) : state.extents(like++),
         dtype_of(x)});
  }
  return results;
}

}  // namespace

std::size_t HostImports::add_call(const HostPrimitive& call) {
  const std::pair arity{call.input_count, call.results().size()};
  const auto& first = arities_.try_emplace(call.name, arity).first->second;
  if (first != arity) {
    refuse(call, message("`{}` has {} inputs and {} results here, and {} and {} elsewhere",
                         call.name, arity.first, arity.second, first.first, first.second));
  }
  return calls_++;
}

std::string HostImports::declarations() const {
  std::string text;
  for (const auto& [name, arity] : arities_) {
    text += message("util.func private @{}({}, {}, {}) -> ({})\n", quoted(name),
                    views(arity.first + arity.second), kFence, kFence, views(arity.second));
  }
  return text;
}

void lower(OperationState& state, const HostPrimitive& operation) {
  FunctionState& function = state.function();
  Block& block = state.block();
  const std::size_t call = function.module().host_imports().add_call(operation);
  std::vector<TensorValue> inputs;
  inputs.reserve(operation.input_count);
  for (std::size_t i = 0; i < operation.input_count; ++i) {
    inputs.push_back(function.tensor(operation.operands()[i]));
  }
  const std::vector<TensorType> results = result_types(state, operation);

  const Ssa wait = inputs.empty() ? block.emit(kFence, "util.null : {}", kFence)
                                  : new_fence(block, "wait", call);
  const Ssa signal = new_fence(block, "signal", call);
  std::vector<Ssa> arguments;
  if (!inputs.empty()) arguments = exported(block, inputs, wait);
  for (const TensorType& type : results) arguments.push_back(described(block, type));
  arguments.insert(arguments.end(), {wait, signal});

  const std::vector<Ssa> outputs =
      block.emit_many(std::vector<std::string>(results.size(), kBufferView),
                      message("util.call @{}({}) : ({}) -> ({})", quoted(operation.name),
                              names(arguments), types(arguments), views(results.size())));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    function.define(operation, awaited(block, outputs[i], signal, results[i]), i);
  }
}

}  // namespace Mln::Compiler
