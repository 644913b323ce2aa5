#pragma once

// The one place where MLIR's syntax for names, types and literals is written.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <mln/dtype.hpp>
#include <mln/message.hpp>

#include "compiler/target.hpp"

namespace Mln::Compiler::Mlir {

/// An SSA value. In a `message`, it reads as its name.
struct Ssa {
  std::string name;
  std::string type;

  [[nodiscard]] const std::string& string() const { return name; }
  bool operator==(const Ssa&) const = default;
};

/// A string literal that holds exactly `text`, whatever its bytes.
[[nodiscard]] std::string quoted(std::string_view text);

/// The bits of an element inside a graph, where a 4-bit one has a byte to itself.
[[nodiscard]] std::size_t held_width(DType dtype);
/// MLIR's integers have no sign: operations say how they read them.
[[nodiscard]] std::string element_type(DType dtype);
[[nodiscard]] std::string tensor_type(std::span<const std::int64_t> shape, DType dtype);

/// `items`, each turned into text by `to_text`, between commas.
template <typename Items, typename ToText>
[[nodiscard]] std::string list(const Items& items, ToText to_text) {
  std::string text;
  std::string_view separator;
  for (const auto& item : items) {
    text.append(separator).append(to_text(item));
    separator = ", ";
  }
  return text;
}
[[nodiscard]] std::string names(std::span<const Ssa> values);
[[nodiscard]] std::string types(std::span<const Ssa> values);

/// Straight-line operations. One that the block already has is not written again.
class Block {
 public:
  /// Values are named `%<prefix><number>`: a nested block needs a prefix of its own.
  /// `target` matters only to one that works on tensors.
  explicit Block(std::string prefix, Target target = Target::Cpu)
      : prefix_(std::move(prefix)), target_(target) {}

  [[nodiscard]] Target target() const { return target_; }

  /// An empty block for a region of one of this block's operations.
  [[nodiscard]] Block nested() const { return Block(prefix_ + "n", target_); }

  /// The location of the operations that follow.
  void locate(std::string_view graph_path);
  [[nodiscard]] const std::string& graph_path() const { return graph_path_; }

  /// Names a value that the enclosing operation defines.
  [[nodiscard]] Ssa argument(std::string type);

  /// Writes `operation`, which has one result for each of `result_types`.
  std::vector<Ssa> emit_many(const std::vector<std::string>& result_types,
                             const std::string& operation);

  template <typename... Args>
  Ssa emit(std::string type, std::string_view pattern, const Args&... arguments) {
    return emit_many({std::move(type)}, message(pattern, arguments...)).front();
  }

  template <typename... Args>
  void statement(std::string_view pattern, const Args&... arguments) {
    emit_many({}, message(pattern, arguments...));
  }

  Ssa integer(std::int64_t value, const std::string& type = "index");
  Ssa real(float value);

  /// An operation such as `arith.addf`, whose operands and result have one type.
  Ssa apply(std::string_view operation, const std::vector<Ssa>& operands);
  /// An operation such as `arith.extsi`; nothing if `value` already is a `type`.
  Ssa cast(std::string_view operation, const Ssa& value, const std::string& type);
  Ssa compare(std::string_view integer_predicate, const Ssa& a, const Ssa& b);
  Ssa select(const Ssa& condition, const Ssa& if_true, const Ssa& if_false);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string prefix_;
  Target target_;
  std::size_t next_number_ = 0;
  std::string graph_path_;
  std::string location_;
  std::string text_;
  std::unordered_map<std::string, std::vector<Ssa>> written_;
};

}  // namespace Mln::Compiler::Mlir
