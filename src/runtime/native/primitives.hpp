#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <mlrt/host_primitive.hpp>

#include "runtime/native/provider.hpp"

namespace Mln {

/// A primitive with no body, from the `kinds` of an `mln_native_function`.
[[nodiscard]] M::HostPrimitive declared_primitive(std::string name, std::string_view kinds);

/// What `providers` publish for graphs. They must outlive the result. The synchronous primitives
/// share a pool of `threads`, as for `M::ThreadPool`, which exists only if there are any.
[[nodiscard]] std::vector<M::HostPrimitive> host_primitives(const ProviderSet& providers,
                                                            std::size_t threads);

}  // namespace Mln
