#pragma once

// Between the caller's arguments and results, and the VM's values.

#include <span>
#include <string_view>
#include <vector>

#include <mlrt/graphrt.hpp>

#include "mlrt/graphrt/hal/host.hpp"
#include "mlrt/graphrt/vm/machine.hpp"

namespace M::GraphRT {

struct Layout {
  Mln::DType dtype;
  std::size_t bytes;
};

/// Throws if no Tensor has the element type or the shape of `view`.
[[nodiscard]] Layout layout_of(const Hal::BufferView& view);

/// The start of `buffer`, with the element type and the shape of `view`.
[[nodiscard]] Tensor tensor_in(const Buffer& buffer, const Hal::BufferView& view);

/// A register's value, of the signature's letter `type`, as a tensor of rank 0.
[[nodiscard]] Tensor scalar_tensor(std::uint64_t bits, char type);

/// `types` and `declaration` are those of the function to call. Throws E3304.
[[nodiscard]] std::vector<Value> to_values(Device& device, std::span<const Argument> arguments,
                                           std::string_view types, std::string_view declaration);

[[nodiscard]] std::vector<Tensor> to_tensors(Host& host, std::span<const Value> results,
                                             std::string_view types);

}  // namespace M::GraphRT
