#pragma once

#include "synps/resolve/resolution.hpp"

namespace Synps {

/// Brings the lock in line with `resolution` and with the root's `hf://` names, and returns it. The
/// Hub is asked only about names that the lock lacks, and the file is written only if it changes.
Lock settle_lock(const Resolution& resolution, const Installation& installation,
                 const ResolveOptions& options, Console& console);

}  // namespace Synps
