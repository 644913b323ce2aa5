#pragma once

#include <string>

namespace Mln::Compiler {

/// Where a `PUBLISH` is.
struct ExportName {
  std::string plugin;  ///< The library's path.
  std::string package;
  std::string symbol;

  /// As a manifest names it.
  [[nodiscard]] std::string string() const { return package + ":" + symbol; }
};

}  // namespace Mln::Compiler
