#pragma once

#include <span>
#include <string>
#include <string_view>

#include <mln/sdk/source.hpp>
#include <mln/sdk/tensor.hpp>

namespace Mln::Sdk {

/// A graph path and a line of source, as errors show them.
[[nodiscard]] std::string place_of(std::string_view path, Source where);

/// Raises E1001: the operation or function `name` cannot take `operands`.
[[noreturn]] void refuse_operands(std::string_view name, std::span<const Tensor> operands,
                                  std::string_view reason, const std::string& place);

}  // namespace Mln::Sdk
