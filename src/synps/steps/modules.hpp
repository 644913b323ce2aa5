#pragma once

#include "synps/products.hpp"
#include "synps/steps/code.hpp"

namespace Synps {

/// Precompiles the Wasm among `binaries`, then loads it with the providers, to check their imports
/// and learn their entrypoints. Fills in `products.modules`.
void schedule_modules(Context& context, const std::vector<Binary>& binaries, Products& products);

}  // namespace Synps
