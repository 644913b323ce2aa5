#pragma once

#include "fuzz/harness.hpp"

namespace Fuzz {

/// Reads `file` as a checkpoint, and decodes its tensors and its metadata.
void check_checkpoint(Bytes file);

}  // namespace Fuzz
