#pragma once

#include <memory>
#include <string>

#include <mln/sdk/module.hpp>

namespace Mln::Compiler {

/// A graph facet, loaded for the rest of the process: exceptions and objects of its types may
/// outlive any owner.
class Plugin {
 public:
  /// Throws E2001 if the library cannot be loaded.
  explicit Plugin(const std::string& path);

  /// Constructs what `PUBLISH(symbol, ...)` names. Throws E161 if there is no such export.
  [[nodiscard]] std::unique_ptr<Sdk::Module> make_module(const std::string& symbol) const;

 private:
  void* library_;
};

}  // namespace Mln::Compiler
