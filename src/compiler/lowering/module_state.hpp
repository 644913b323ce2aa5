#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/codecs.hpp"
#include "compiler/lowering/host_primitive.hpp"
#include "compiler/lowering/placement.hpp"
#include "compiler/mlir/primitive_calls.hpp"
#include "compiler/policies.hpp"
#include "compiler/weights/storage.hpp"

namespace Mln::Compiler {

/// What the functions of one MLIR module share: its parameters and its primitives.
class ModuleState {
 public:
  ModuleState(std::string graph_name, Target target, const Policies& policies, const Codecs& codecs,
              const Placement& placement)
      : graph_name_(std::move(graph_name)),
        policies_(&policies),
        codecs_(&codecs),
        placement_(&placement),
        primitives_(target) {}

  [[nodiscard]] Target target() const { return primitives_.target(); }
  [[nodiscard]] const Policies& policies() const { return *policies_; }
  [[nodiscard]] const Codecs& codecs() const { return *codecs_; }
  [[nodiscard]] const Placement& placement() const { return *placement_; }
  [[nodiscard]] Mlir::PrimitiveCalls& primitives() { return primitives_; }
  [[nodiscard]] HostImports& host_imports() { return host_imports_; }

  /// Loads the parameter that holds `weight`: bytes if it is in panels, and otherwise its f32
  /// tensor.
  Mlir::TensorValue load(Mlir::Block& block, const StoredWeight& weight);

  /// What `source`'s codec builds to give its values as `dtype`. Its operations live as long as
  /// this object. Throws E2018 if the codec breaks its contract.
  Sdk::Tensor decoded(const Sdk::Functional::Const& source, DType dtype);
  /// Whether `source` is a component that one of those reads.
  [[nodiscard]] bool is_component(const Sdk::Functional::Const& source) const {
    return components_.contains(&source);
  }
  /// In its shape and dtype; but 4-bit elements come as a vector of bytes, the first one lowest.
  Mlir::TensorValue load_component(Mlir::Block& block, const Sdk::Functional::Const& source);

  /// In the order of first use, which is the order in which a call streams through them.
  [[nodiscard]] const std::vector<StoredWeight>& weights() const { return weights_; }
  [[nodiscard]] std::string declarations() const {
    return globals_ + primitives_.executables() + host_imports_.declarations();
  }

 private:
  /// The index of `weight`, or of the earlier one that has its name.
  std::size_t add_weight(const StoredWeight& weight);
  void add_components(const Sdk::Tensor& decoding, StoredWeight& weight);
  Mlir::TensorValue load_global(Mlir::Block& block, const std::string& parameter,
                                const Mlir::TensorType& type);

  std::string graph_name_;
  const Policies* policies_;
  const Codecs* codecs_;
  const Placement* placement_;
  Mlir::PrimitiveCalls primitives_;
  HostImports host_imports_;
  std::vector<StoredWeight> weights_;
  std::map<std::string, std::size_t> weight_numbers_;
  /// By the weight's index and the dtype.
  std::map<std::pair<std::size_t, DType>, Sdk::Tensor> decodings_;
  /// The parameter of each `Const` that is a component.
  std::map<const Sdk::Operation*, std::string> components_;
  /// By parameter and type.
  std::map<std::pair<std::string, std::string>, std::size_t> global_numbers_;
  std::string globals_;
};

/// `source` as it is stored with no codec.
[[nodiscard]] StoredWeight dense_weight(const Sdk::Functional::Const& source);

}  // namespace Mln::Compiler
