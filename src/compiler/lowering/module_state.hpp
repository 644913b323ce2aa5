#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/mlir/primitive_calls.hpp"
#include "compiler/policies.hpp"
#include "compiler/weights/storage.hpp"

namespace Mln::Compiler {

/// What the functions of one MLIR module share: its parameters and its primitives.
class ModuleState {
 public:
  ModuleState(std::string graph_name, const Policies& policies)
      : graph_name_(std::move(graph_name)), policies_(&policies) {}

  [[nodiscard]] const Policies& policies() const { return *policies_; }
  [[nodiscard]] Mlir::PrimitiveCalls& primitives() { return primitives_; }

  /// Loads the parameter that holds `weight`: bytes if it is packed, and otherwise its f32 tensor.
  Mlir::TensorValue load(Mlir::Block& block, const StoredWeight& weight);

  /// In the order of first use, which is the order in which a call streams through them.
  [[nodiscard]] const std::vector<StoredWeight>& weights() const { return weights_; }
  [[nodiscard]] std::string declarations() const { return globals_ + primitives_.executables(); }

 private:
  std::string graph_name_;
  const Policies* policies_;
  Mlir::PrimitiveCalls primitives_;
  std::vector<StoredWeight> weights_;
  std::map<std::string, std::size_t> weight_numbers_;
  std::string globals_;
};

}  // namespace Mln::Compiler
