#include "mlrt/driver/cpu/streaming.hpp"

#include <algorithm>

#include "base/checked.hpp"

namespace M::Cpu {
namespace {

/// Each release interrupts every thread, and the pages at its edges are mapped twice.
constexpr std::size_t kWindowBytes = std::size_t{8} << 20;

}  // namespace

std::size_t StreamWindow::advance(std::uint32_t end_command) {
  std::size_t end = end_;
  std::size_t bytes = 0;
  for (; end != operands_.size() && operands_[end].command < end_command; ++end) {
    bytes += operands_[end].bytes.size();
  }
  if (held_bytes_ + bytes > kWindowBytes) {
    release();
    first_ = end_;
    held_bytes_ = 0;
  }
  end_ = end;
  held_bytes_ += bytes;
  return std::max<std::size_t>(Mln::ceil_div(bytes, kWindowBytes), 1);
}

void StreamWindow::release() const noexcept {
  for (const StreamedOperand& operand : operands_.subspan(first_, end_ - first_)) {
    operand.mapping->release(operand.bytes);
  }
}

}  // namespace M::Cpu
