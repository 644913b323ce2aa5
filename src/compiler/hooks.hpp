#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <syn/hook.hpp>

#include "compiler/plugin.hpp"
#include "compiler/policies.hpp"

namespace Mln::Compiler {

/// The compile-time hooks of a project, in file order.
class Hooks {
 public:
  /// `path` replaces the hook's own. Throws E195 if `made` is no hook, or has no path at all.
  void add(const Placed<ExportName>& function, const Syn::Package::Export& made,
           const std::optional<Placed<std::string>>& path);

  /// `output` after each hook on `path`. Throws E2016 if one returns nothing.
  Sdk::Tensor apply(Sdk::Module& module, const std::string& path,
                    std::span<const Sdk::Tensor> inputs, Sdk::Tensor output);

  /// For each hook, the paths at which it ran. Throws E2015 if one never did.
  [[nodiscard]] std::vector<std::set<std::string>> matches() const;

 private:
  struct Entry {
    std::string function;
    std::shared_ptr<Syn::Compiler::Hook> hook;
    Placed<std::string> pattern;
    std::set<std::string> matched{};
    bool is_running = false;
  };

  std::vector<Entry> entries_;
  std::set<std::string> points_;
  /// What the hooks last made of a root's output, which passes here twice if `graph` calls `apply`.
  std::map<std::string, Sdk::Tensor> root_outputs_;
};

}  // namespace Mln::Compiler
