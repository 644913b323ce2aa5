#include "sdk/graph/equation.hpp"

#include <algorithm>

#include "sdk/graph/extents.hpp"

namespace Mln::Sdk {
namespace {

constexpr std::string_view kDots = "...";

}  // namespace

Equation::Equation(std::string text, std::span<const Tensor> operands) {
  std::erase(text, ' ');
  const std::size_t arrow = text.find("->");
  std::string_view terms = std::string_view(text).substr(0, arrow);
  if (std::ranges::count(terms, ',') + 1 != std::ssize(operands)) {
    fault_ = "the equation needs one term for each operand";
    return;
  }
  for (const Tensor& operand : operands) {
    const std::string_view term = terms.substr(0, terms.find(','));
    terms.remove_prefix(std::min(terms.size(), term.size() + 1));
    if (!read_operand(term, operand.shape)) return;
  }
  read_result(arrow == text.npos ? implied_result() : text.substr(arrow + 2));
}

std::string Equation::labels_of(std::string_view term, std::size_t unnamed) {
  std::string labels(term);
  const std::size_t dots = labels.find(kDots);
  if (dots != labels.npos) labels.erase(dots, kDots.size());
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  if (!std::ranges::all_of(labels, is_letter)) {
    fault_ = message("`{}` must be letters, with at most one `...`", term);
  }
  for (std::size_t i = 1; dots != labels.npos && i <= unnamed; ++i) {
    labels.insert(dots, 1, static_cast<char>(i));
  }
  return labels;
}

bool Equation::read_operand(std::string_view term, const Shape& shape) {
  const std::size_t unnamed = shape.size() - std::min(shape.size(), labels_of(term, 0).size());
  const std::string& labels = operands_.emplace_back(labels_of(term, unnamed));
  if (fault_.empty() && labels.size() != shape.size()) {
    fault_ = message("`{}` does not name the axes of {}", term, shape);
  }
  unnamed_ = std::max(unnamed_, unnamed);
  for (std::size_t axis = 0; fault_.empty() && axis < shape.size(); ++axis) {
    // An extent of 1 repeats for the other operand, but not along a diagonal.
    const std::size_t first = labels_.find(labels[axis]);
    const std::int64_t before = first == labels_.npos ? 1 : extents_[first];
    if (!extents_agree(shape[axis], shape[labels.find(labels[axis])]) ||
        (before != 1 && !broadcasts_to(shape[axis], before))) {
      fault_ = message("axis {} of `{}` differs from its namesake", axis, term);
    } else if (first == labels_.npos) {
      labels_ += labels[axis];
      extents_.push_back(shape[axis]);
    } else if (before == 1) {
      extents_[first] = shape[axis];
    }
  }
  return fault_.empty();
}

std::string Equation::implied_result() const {
  std::string all;
  for (const std::string& labels : operands_) all += labels;
  std::string result(kDots);
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    if (std::ranges::count(all, letter) == 1) result += letter;
  }
  return result;
}

void Equation::read_result(std::string_view term) {
  std::string order = labels_of(term, unnamed_);
  loops_.result_rank = order.size();
  for (std::size_t axis = 0; fault_.empty() && axis < order.size(); ++axis) {
    const std::size_t known = labels_.find(order[axis]);
    if (known == labels_.npos || order.find(order[axis]) != axis) {
      fault_ = message("`{}` is twice in the result, or in no operand", order[axis]);
    } else {
      shape_.push_back(extents_[known]);
    }
  }
  if (unnamed_ > 0 && term.find(kDots) == term.npos) fault_ = "the result needs a `...` too";
  for (const char label : labels_) {
    if (order.find(label) == order.npos) order += label;
  }
  for (const std::string& labels : operands_) {
    std::vector<std::int64_t>& walked = loops_.of_operands.emplace_back();
    for (const char label : labels) walked.push_back(static_cast<int>(order.find(label)));
  }
}

}  // namespace Mln::Sdk
