#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include <mln/package.hpp>
#include <mlrt/buffer.hpp>

namespace Mln {

/// Each parameter of `graph` where it lies, by a name that lasts as long as `graph`. A device
/// streams the volatile ones.
[[nodiscard]] std::unordered_map<std::string_view, M::Buffer> parameter_buffers(
    const Package::Graph& graph);

/// The volatile weights. Neighbours are joined, since each range costs a system call.
[[nodiscard]] std::vector<Package::Payload> volatile_runs(const Package::Graph& graph);

}  // namespace Mln
