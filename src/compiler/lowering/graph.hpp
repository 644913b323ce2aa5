#pragma once

#include <set>
#include <string>
#include <vector>

#include <mln/package.hpp>
#include <mln/sdk/module.hpp>

#include "compiler/codecs.hpp"
#include "compiler/lowering/function.hpp"
#include "compiler/policies.hpp"
#include "compiler/weights/storage.hpp"

namespace Mln::Compiler {

/// The MLIR for one run of IREE.
struct LoweredModule {
  std::string mlir;
  Target target;
};

struct LoweredGraph {
  /// One entry of `Package::Graph::modules`, but for every CPU level.
  struct Use {
    std::string device;
    std::size_t module;
    bool is_part;
  };

  std::vector<LoweredModule> modules;
  /// In the order of preference.
  std::vector<Use> uses;
  /// Of each specialization; and if the graph has parts, how they compute it.
  std::vector<Signature> signatures;
  std::vector<std::vector<Package::Stage>> stages;
  /// The modules share them.
  std::vector<StoredWeight> weights;
  /// Of every module and parameter.
  std::set<std::string> paths;
};

/// Builds every specialization of `root`, for each device that the policies want it on.
[[nodiscard]] LoweredGraph lower_graph(Sdk::Module& root, const Policies& policies,
                                       const Codecs& codecs);

}  // namespace Mln::Compiler
