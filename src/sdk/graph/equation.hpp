#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <mln/sdk/functional/contraction.hpp>

namespace Mln::Sdk {

/// An equation of NumPy's `einsum`, read for the shapes of its operands.
class Equation {
 public:
  Equation(std::string text, std::span<const Tensor> operands);

  /// Empty if the equation fits. If not, the other members mean nothing.
  [[nodiscard]] const std::string& fault() const { return fault_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const Functional::Loops& loops() const { return loops_; }

 private:
  /// One label for each axis. Those that `...` stands for count down to 1, below any letter.
  std::string labels_of(std::string_view term, std::size_t unnamed);
  bool read_operand(std::string_view term, const Shape& shape);
  /// As in NumPy: the letters that come just once, in alphabetical order.
  [[nodiscard]] std::string implied_result() const;
  void read_result(std::string_view term);

  std::vector<std::string> operands_;
  std::size_t unnamed_ = 0;
  /// Each label once, and its extent.
  std::string labels_;
  Shape extents_;
  std::string fault_;
  Shape shape_;
  Functional::Loops loops_;
};

}  // namespace Mln::Sdk
