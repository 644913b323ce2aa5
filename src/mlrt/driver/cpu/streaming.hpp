#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <mlrt/mapping.hpp>

namespace M::Cpu {

/// An operand that lies in a streamed Mapping.
struct StreamedOperand {
  std::uint32_t command;  ///< Its index in the command buffer.
  const Mapping* mapping;
  std::span<const std::uint8_t> bytes;
};

/// Bounds how much of its streamed operands one submission keeps in memory. All go at its end.
class StreamWindow {
 public:
  /// `operands` are in the order of their commands.
  explicit StreamWindow(std::span<const StreamedOperand> operands) : operands_(operands) {}
  StreamWindow(const StreamWindow&) = delete;
  StreamWindow& operator=(const StreamWindow&) = delete;
  ~StreamWindow() { release(); }

  /// Takes in the operands of the next commands, those before `end_command`, and lets earlier ones
  /// go if the room is needed. Returns how many windows the new ones fill: at least one.
  [[nodiscard]] std::size_t advance(std::uint32_t end_command);

  /// Lets all go that it has taken in.
  void release() const noexcept;

 private:
  std::span<const StreamedOperand> operands_;
  /// Those from `first_` to `end_` may be in memory.
  std::size_t first_ = 0;
  std::size_t end_ = 0;
  std::size_t held_bytes_ = 0;
};

}  // namespace M::Cpu
