#include "compiler/lowering/structure.hpp"

#include "compiler/lowering/families.hpp"

namespace Mln::Compiler {

bool lower_structural(FunctionState& function, const Sdk::Operation& operation) {
  using namespace Sdk::Functional;
  return lower_as_any<Contraction, Reshape, Gather, DynamicSlice, GetDimensionSize, RmsNorm, Rotary,
                      CachedAttention>(function, operation);
}

}  // namespace Mln::Compiler
