#pragma once

// Calling a child module: its graph path, and the hooks on what it returns.

#include <cstddef>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <mln/sdk/scope.hpp>
#include <mln/sdk/source.hpp>
#include <mln/sdk/tensor.hpp>

namespace Mln::Sdk {
namespace Detail {

template <typename Argument>
void collect_tensors(std::vector<Tensor>& tensors, const Argument& argument) {
  if constexpr (std::is_same_v<Argument, Tensor>) {
    tensors.push_back(argument);
  } else if constexpr (std::is_convertible_v<const Argument&, std::span<const Tensor>>) {
    for (const Tensor& element : argument) tensors.push_back(element);
  }
}

template <typename M, typename Result>
void apply_hooks(M& child, Result& result, std::span<const Tensor> inputs) {
  std::size_t index = 0;
  const auto apply_to_element = [&]<typename Element>(Element& element) {
    if constexpr (std::is_same_v<Element, Tensor>) {
      element = child.apply(element, inputs, std::to_string(index));
    }
    ++index;
  };
  if constexpr (std::is_same_v<Result, Tensor>) {
    result = child.apply(result, inputs);
  } else if constexpr (requires { result = result.apply_hook(child, inputs); }) {
    result = result.apply_hook(child, inputs);
  } else if constexpr (requires { result.apply_hook(child, inputs); }) {
    result.apply_hook(child, inputs);
  } else if constexpr (std::is_same_v<Result, std::vector<Tensor>>) {
    for (Tensor& element : result) apply_to_element(element);
  } else if constexpr (requires { std::tuple_size<Result>::value; }) {
    std::apply([&](auto&... elements) { (apply_to_element(elements), ...); }, result);
  }
}

template <typename M, typename... Args>
auto call(M& child, Source where, Args&&... arguments) {
  where = Scope::line_for(where);
  std::vector<Tensor> inputs;
  (collect_tensors(inputs, arguments), ...);
  const auto run = [&] {
    const Scope scope(child.operations);
    // A `forward` that ends in a `Source` reports its errors at its caller's line. The braces
    // keep a parameter pack from taking it.
    if constexpr (requires { child.forward(std::forward<Args>(arguments)..., {where}); }) {
      return child.forward(std::forward<Args>(arguments)..., {where});
    } else {
      return child.forward(std::forward<Args>(arguments)...);
    }
  };
  if constexpr (std::is_void_v<decltype(run())>) {
    run();
  } else {
    auto result = run();
    apply_hooks(child, result, inputs);
    return result;
  }
}

}  // namespace Detail

/// What `modules.insert<M>` returned, callable like a PyTorch submodule: `down(up(x))` is
/// `modules.forward<M>("down", ...)`. It is valid while the parent keeps the child.
template <typename M>
class Child {
 public:
  Child() = default;
  Child(M* inserted) : module_(inserted) {}

  template <typename... Args>
  auto operator()(const Located<Tensor>& first, Args&&... arguments) const {
    return Detail::call(*module_, first.where, first.value, std::forward<Args>(arguments)...);
  }

  M* operator->() const { return module_; }
  M& operator*() const { return *module_; }
  explicit operator bool() const { return module_ != nullptr; }

 private:
  M* module_ = nullptr;
};

}  // namespace Mln::Sdk
