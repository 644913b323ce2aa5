#include <mln/sdk/functional/hostprimitive.hpp>

#include <algorithm>

#include "sdk/graph/shapes.hpp"

namespace Mln::Sdk::Functional {
namespace {

std::vector<Tensor> with_dynamic(std::vector<Tensor> operands, const std::vector<Tensor>& like) {
  for (const Tensor& x : like) {
    if (x.def != nullptr && !is_static(x.shape)) operands.push_back(x);
  }
  return operands;
}

bool is_identifier(std::string_view word) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_valid = [&](char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  return !word.empty() && !is_digit(word.front()) && std::ranges::all_of(word, is_valid);
}

bool is_packed(const Tensor& x) {
  return x.dtype && bit_width(*x.dtype) < 8;
}

}  // namespace

HostPrimitive::HostPrimitive(std::string primitive, const std::vector<Tensor>& inputs,
                             const std::vector<Tensor>& like)
    : Operation("HostPrimitive", with_dynamic(inputs, like)),
      name(std::move(primitive)),
      input_count(inputs.size()) {
  for (const Tensor& x : like) types_.emplace_back(x.shape, x.dtype.value_or(DType::Float32));
}

std::vector<Tensor> HostPrimitive::infer() const {
  const std::size_t dot = name.find('.');
  const std::string module = name.substr(0, dot);
  require(dot != std::string::npos && is_identifier(module) && is_identifier(name.substr(dot + 1)),
          "`{}` is not the `module.name` of a PUBLISH_PRIMITIVE", name);
  require(module != "hal" && module != "io_parameters", "the module `{}` is IREE's", module);
  require(!types_.empty(), "`{}` has no result", name);
  require(std::ranges::none_of(types_, is_packed) && std::ranges::none_of(operands(), is_packed),
          "a primitive cannot take or give 4-bit elements; convert them to 8 bits");
  const auto dynamic =
      std::ranges::count_if(types_, [](const Tensor& x) { return !is_static(x.shape); });
  require(input_count + dynamic == operands().size(),
          "a result with a dynamic extent must be given as a value of the graph with that shape");
  return types_;
}

}  // namespace Mln::Sdk::Functional
