#include "compiler/mlir/index.hpp"

#include <algorithm>

namespace Mln::Compiler::Mlir {

Index::Index(Block& block, const Extent& extent)
    : block_(extent.is_dynamic() ? &block : nullptr), known_(extent.size), value_(extent.value) {}

std::string Index::string() const {
  return is_known() ? std::to_string(known_) : value_.name;
}

template <typename Fold>
Index Index::apply(std::string_view operation, const Index& a, const Index& b, Fold fold) {
  if (a.is_known() && b.is_known()) return static_cast<std::int64_t>(fold(a.known_, b.known_));
  Block& block = a.is_known() ? *b.block_ : *a.block_;
  return {block, block.apply(operation, {a.value(block), b.value(block)})};
}

Index operator+(const Index& a, const Index& b) {
  if (a.is(0) || b.is(0)) return a.is(0) ? b : a;
  return Index::apply("arith.addi", a, b, std::plus<std::uint64_t>());
}

Index operator-(const Index& a, const Index& b) {
  return b.is(0) ? a : Index::apply("arith.subi", a, b, std::minus<std::uint64_t>());
}

Index operator*(const Index& a, const Index& b) {
  if (a.is(0) || b.is(0)) return 0;
  if (a.is(1) || b.is(1)) return a.is(1) ? b : a;
  return Index::apply("arith.muli", a, b, std::multiplies<std::uint64_t>());
}

Index operator/(const Index& a, const Index& b) {
  return b.is(1) ? a : Index::apply("arith.divui", a, b, std::divides<>());
}

Index operator%(const Index& a, const Index& b) {
  return b.is(1) ? 0 : Index::apply("arith.remui", a, b, std::modulus<>());
}

Index min(const Index& a, const Index& b) {
  return Index::apply("arith.minsi", a, b, [](auto x, auto y) { return std::min(x, y); });
}

Index max(const Index& a, const Index& b) {
  return Index::apply("arith.maxsi", a, b, [](auto x, auto y) { return std::max(x, y); });
}

}  // namespace Mln::Compiler::Mlir
