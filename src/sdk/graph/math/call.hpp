#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <mln/sdk/math/elementwise.hpp>
#include <mln/sdk/operation.hpp>
#include <mln/sdk/scope.hpp>

namespace Mln::Sdk {

/// One call of an operator or a free function. While it lives, operations are placed at the
/// caller's module and line.
class Call {
 public:
  /// `name` and `operands` are for its own refusals. Raises E1006 outside a graph.
  Call(std::string_view name, std::vector<Tensor> operands, Source where);

  template <typename Op, typename... Args>
  [[nodiscard]] Tensor insert(Args&&... arguments) const {
    return operations_.insert<Op>(std::forward<Args>(arguments)...);
  }
  [[nodiscard]] Operations& operations() const { return operations_; }

  template <typename... Args>
  void require(bool condition, std::string_view reason, const Args&... arguments) const {
    if (!condition) refuse(message(reason, arguments...));
  }

  /// `axis` counted from the start, among `rank` axes.
  [[nodiscard]] std::int64_t axis(std::int64_t axis, std::size_t rank) const;
  /// The tensor of `operand`, or its number as a scalar that fits `other`.
  [[nodiscard]] Tensor tensor(const Operand& operand, const Tensor& other) const;
  /// `x` repeated as far as `other` needs to broadcast to it.
  [[nodiscard]] Tensor expanded(const Tensor& x, const Tensor& other) const;
  /// `compute` of one element of each of `operands`, which broadcast to the first. It works in f32,
  /// and a policy rounds only its result, so a sum beyond f16 can still be divided.
  [[nodiscard]] Tensor in_one_step(
      const std::vector<Tensor>& operands,
      const std::function<Tensor(std::span<const Tensor>)>& compute) const;

 private:
  [[noreturn]] void refuse(const std::string& reason) const;

  std::string_view name_;
  std::vector<Tensor> operands_;
  Source where_;
  Operations& operations_;
  Scope scope_;
};

}  // namespace Mln::Sdk
