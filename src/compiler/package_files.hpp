#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/hooks.hpp"
#include "compiler/policies.hpp"
#include "sdk/graph/build_context.hpp"

namespace Mln::Compiler {

class Checkpoint;

/// Serves <syn/build.hpp> to graph packages, and records what they read and pack.
class PackageFiles final : public Syn::Build::Context {
 public:
  /// `models` has the source of each `[models.<graph>]`.
  PackageFiles(std::map<std::string, std::string> models, const Policies& policies, Hooks& hooks)
      : models_(std::move(models)), policies_(&policies), hooks_(&hooks) {}

  std::optional<std::string> file(std::string_view graph, std::string_view name) override;
  std::optional<std::string> metadata(std::string_view graph) override;
  std::vector<std::string> weight_keys(std::string_view graph) override;
  std::vector<float> weight_values(std::string_view graph, std::string_view key,
                                   const std::vector<std::int64_t>& shape) override;
  void asset(std::string_view name, std::string_view bytes) override;
  std::string codec(std::string_view path) override;
  bool has_kernels(std::string_view path) override;
  Sdk::Tensor apply_hooks(Sdk::Module& module, const std::string& path,
                          std::span<const Sdk::Tensor> inputs, Sdk::Tensor output) override {
    return hooks_->apply(module, path, inputs, std::move(output));
  }

  /// The paths that were asked for, present or not.
  [[nodiscard]] const std::set<std::string>& inputs() const { return inputs_; }
  [[nodiscard]] const std::map<std::string, std::string>& assets() const { return assets_; }

 private:
  /// Empty if the graph has no model.
  Checkpoint checkpoint_of(std::string_view graph);

  std::map<std::string, std::string> models_;
  const Policies* policies_;
  Hooks* hooks_;
  std::set<std::string> inputs_;
  std::map<std::string, std::string> assets_;
};

}  // namespace Mln::Compiler
