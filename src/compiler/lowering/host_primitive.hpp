#pragma once

#include <map>
#include <string>

#include <mln/sdk/functional/hostprimitive.hpp>

namespace Mln::Compiler {

/// The host primitives that one MLIR module calls.
class HostImports {
 public:
  /// Returns a number that no other call has. Throws E2020 if an earlier call of this primitive had
  /// other numbers of operands.
  std::size_t add_call(const Sdk::Functional::HostPrimitive& call);
  [[nodiscard]] std::string declarations() const;

 private:
  /// The numbers of inputs and of results, by name.
  std::map<std::string, std::pair<std::size_t, std::size_t>> arities_;
  std::size_t calls_ = 0;
};

}  // namespace Mln::Compiler
