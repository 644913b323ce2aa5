#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "synps/installation.hpp"
#include "synps/target.hpp"

namespace Synps {

using Arguments = std::vector<std::string>;

/// The compiler, and its command lines for each domain. They run in the project's folder, and
/// their outputs do not depend on where that is.
class Toolchain {
 public:
  /// Throws Diagnostic E125 if there is no suitable clang on PATH.
  Toolchain(const Installation& installation, const Project& project, bool release);

  /// The compiler's executable.
  [[nodiscard]] const std::filesystem::path& compiler() const { return compiler_; }

  [[nodiscard]] Arguments compile(const Target& target, const std::filesystem::path& source,
                                  const std::filesystem::path& object,
                                  const std::filesystem::path& depfile) const;
  [[nodiscard]] Arguments link(const Target& target,
                               const std::vector<std::filesystem::path>& objects,
                               const std::filesystem::path& output) const;
  /// The SDK's library that `link` adds. Throws Diagnostic E124 if it is missing.
  [[nodiscard]] std::filesystem::path sdk_library(Domain domain) const;

  /// The file that an entry of `target`'s `bundle` names.
  [[nodiscard]] std::filesystem::path find_bundled(const Target& target,
                                                   const Placed<std::filesystem::path>& name) const;

 private:
  const Installation& installation_;
  const Project& project_;
  bool release_;
  std::filesystem::path compiler_;
};

}  // namespace Synps
