#pragma once

#include <mln/package.hpp>

namespace Mln::Package {

/// The bytes of `file`, which stays open, in a memory file that the kernel lets nobody change. It
/// has a descriptor too, for the GPUs that read their weights through one.
///
/// A private mapping would not do: it shows later writes to the file, and ends the process with
/// SIGBUS if that shrinks. Throws Diagnostic E3622 if the system refuses.
[[nodiscard]] Payload sealed_copy(const Payload& file);

}  // namespace Mln::Package
