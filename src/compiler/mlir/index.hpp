#pragma once

#include "compiler/mlir/tensors.hpp"

namespace Mln::Compiler::Mlir {

/// A signed `index` for formulas on extents and places. What is known now is computed now, and the
/// rest is written to the block of the operand that is not known.
class Index {
 public:
  Index(std::int64_t known) : known_(known) {}
  Index(Block& block, const Extent& extent);

  [[nodiscard]] bool is_known() const { return block_ == nullptr; }
  [[nodiscard]] std::int64_t known() const { return known_; }
  /// It must not be negative.
  [[nodiscard]] Extent extent() const { return is_known() ? Extent(known_) : Extent(value_); }
  [[nodiscard]] Ssa value(Block& block) const {
    return is_known() ? block.integer(known_) : value_;
  }
  /// A number or a name, as a slice lists them.
  [[nodiscard]] std::string string() const;

  friend Index operator+(const Index& a, const Index& b);
  friend Index operator-(const Index& a, const Index& b);
  friend Index operator*(const Index& a, const Index& b);
  /// For these two `a` must not be negative, and `b` must be positive.
  friend Index operator/(const Index& a, const Index& b);
  friend Index operator%(const Index& a, const Index& b);
  friend Index min(const Index& a, const Index& b);
  friend Index max(const Index& a, const Index& b);

 private:
  [[nodiscard]] bool is(std::int64_t number) const { return is_known() && known_ == number; }
  template <typename Fold>
  static Index apply(std::string_view operation, const Index& a, const Index& b, Fold fold);

  Block* block_ = nullptr;
  std::int64_t known_ = 0;
  Ssa value_;
};

using Indices = std::vector<Index>;

}  // namespace Mln::Compiler::Mlir
