#pragma once

#include <span>

#include "mlrt/graphrt/vm/module.hpp"
#include "mlrt/graphrt/vm/operations.hpp"

namespace M::GraphRT {

/// Verifies the code of function `index` and fills in its body. Every function of `module` already
/// has its signature and its register counts.
void decode_function(Module& module, std::size_t index, const Operations& operations,
                     std::span<const Native* const> imports);

}  // namespace M::GraphRT
