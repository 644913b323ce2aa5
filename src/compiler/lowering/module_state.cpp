#include "compiler/lowering/module_state.hpp"

#include <mln/error.hpp>

namespace Mln::Compiler {
namespace {

constexpr Error kTwoShapes{1204, "the weight `{}` is declared as {} here, and as {} at `{}`"};

}  // namespace

Mlir::TensorValue ModuleState::load(Mlir::Block& block, const StoredWeight& weight) {
  Mlir::TensorType type{{weight.shape.begin(), weight.shape.end()}, DType::Float32};
  if (weight.codec != nullptr) type = {{static_cast<std::int64_t>(weight.bytes())}, DType::UInt8};

  const auto [entry, is_new] = weight_numbers_.try_emplace(weight.name(), weights_.size());
  const std::size_t number = entry->second;
  if (is_new) {
    weights_.push_back(weight);
    globals_ += message("util.global private @w{} = #flow.parameter.named<{}::{}> : {}\n", number,
                        Mlir::quoted(graph_name_), Mlir::quoted(weight.name()), type);
  } else if (const StoredWeight& first = weights_[number]; first.shape != weight.shape) {
    raise(diagnostic(kTwoShapes, weight.keys.front(), weight.shape, first.shape, first.graph_path)
              .with_location(weight.graph_path));
  }
  return {block.emit(type.string(), "util.global.load immutable @w{} : {}", number, type), type};
}

}  // namespace Mln::Compiler
