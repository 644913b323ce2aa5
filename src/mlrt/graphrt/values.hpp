#pragma once

// Between the caller's arguments and results, and the VM's values.

#include <span>
#include <string_view>
#include <vector>

#include <mlrt/graphrt.hpp>

#include "mlrt/graphrt/hal/host.hpp"
#include "mlrt/graphrt/vm/machine.hpp"

namespace M::GraphRT {

/// `types` and `declaration` are those of the function to call. Throws E3304.
[[nodiscard]] std::vector<Value> to_values(Device& device, std::span<const Argument> arguments,
                                           std::string_view types, std::string_view declaration);

[[nodiscard]] std::vector<Tensor> to_tensors(Host& host, std::span<const Value> results,
                                             std::string_view types);

}  // namespace M::GraphRT
