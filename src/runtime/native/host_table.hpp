#pragma once

#include <mln/sdk/native/abi.h>

namespace Mln {

/// What providers call. A session is the address of a `Services`, and an artifact that of its
/// `std::vector<Package::NamedFile>` of assets.
[[nodiscard]] const mln_native_host& native_host_table();

}  // namespace Mln
