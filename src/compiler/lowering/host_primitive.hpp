#pragma once

#include <map>
#include <string>
#include <vector>

namespace Mln::Sdk {
class Operation;
namespace Functional {
class HostPrimitive;
}
}  // namespace Mln::Sdk

namespace Mln::Compiler {

class OperationState;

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

void lower(OperationState& state, const Sdk::Functional::HostPrimitive& operation);

/// `operations`, still in the order of their dependencies, with nothing before a host primitive but
/// what it or an earlier one needs. IREE makes one submission of all that lies between two calls,
/// so a user of the first one's result there would make the second wait for it.
[[nodiscard]] std::vector<const Sdk::Operation*> host_primitives_first(
    const std::vector<const Sdk::Operation*>& operations);

}  // namespace Mln::Compiler
