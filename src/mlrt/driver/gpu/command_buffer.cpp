#include "mlrt/driver/gpu/command_buffer.hpp"

#include <algorithm>
#include <cstring>

#include "mlrt/driver/command_checks.hpp"

namespace M::Gpu {

void GpuCommandBuffer::reset() {
  commands_.clear();
  operands_.clear();
  words_.clear();
  is_finished_ = false;
}

void GpuCommandBuffer::dispatch(const Dispatch& dispatch) {
  const auto& executable = static_cast<const GpuExecutable&>(*dispatch.executable);
  check_function(dispatch, executable.table().size());
  const GpuExecutable::Function& function = executable.table()[dispatch.function];
  const FunctionInfo& takes = function.info;
  check_operands(dispatch, takes.name, takes.constant_count, takes.binding_count);
  if (function.primitive == nullptr && std::ranges::count(dispatch.workgroups, 0U) != 0) return;
  for (const BufferRange& range : dispatch.bindings) add_operand(range, Access::Unknown);
  add({Command::Kind::Dispatch, dispatch.function, &executable, dispatch.workgroups, dispatch.tag},
      dispatch.bindings.size(), std::as_bytes(dispatch.constants));
}

void GpuCommandBuffer::fill(const BufferRange& target, std::uint64_t pattern,
                            std::size_t pattern_size) {
  pattern = repeat_pattern(pattern, pattern_size);
  add_operand(target, Access::Write);
  add({Command::Kind::Fill}, 1, std::as_bytes(std::span(&pattern, 1)));
}

void GpuCommandBuffer::copy(const BufferRange& source, const BufferRange& target) {
  add_operand(source, Access::Unknown);
  add_operand(target, Access::Write);
  add({Command::Kind::Copy}, 2);
}

void GpuCommandBuffer::update(std::span<const std::uint8_t> source, const BufferRange& target) {
  const BufferRange updated = updated_range(source, target);
  if (source.empty()) return;
  add_operand(updated, Access::Write);
  add({Command::Kind::Update}, 1, std::as_bytes(source));
}

void GpuCommandBuffer::barrier() {
  if (commands_.empty() || commands_.back().kind == Command::Kind::Barrier) return;
  add({Command::Kind::Barrier}, 0);
}

std::span<const GpuCommandBuffer::Command> GpuCommandBuffer::commands() const {
  check_finished(is_finished_);
  return commands_;
}

void GpuCommandBuffer::resolve(const Command& command, std::span<const BufferRange> table,
                               std::vector<Region>& regions) const {
  regions.clear();
  for (const auto& [region, slot, access] :
       std::span(operands_).subspan(command.first_operand, command.operand_count)) {
    if (!slot) {
      regions.push_back(region);
      continue;
    }
    const Region entry = locate(slot_entry(table, *slot), access);
    const BufferRange range{nullptr, region.offset, region.length};
    regions.push_back(entry.part(range.offset, length_within(range, entry.length)));
  }
}

Region GpuCommandBuffer::locate(const BufferRange& range, Access access) const {
  const Buffer& buffer = *range.buffer;
  // For its diagnostic.
  if (access == Access::Write && buffer.is_read_only()) std::ignore = buffer.mutable_bytes();
  const std::optional<Region> whole = context_.locate(buffer);
  if (!whole) {
    context_.backend().require_usable();
    refuse_command(Mln::message("a buffer is not in memory that `{}` allocated",
                                context_.backend().info().uri()));
  }
  return whole->part(range.offset, length_within(range, buffer.size()));
}

void GpuCommandBuffer::add_operand(const BufferRange& range, Access access) {
  if (range.buffer != nullptr) {
    operands_.push_back({locate(range, access), std::nullopt, access});
  } else {
    operands_.push_back({{0, range.offset, range.length}, range.slot, access});
  }
}

void GpuCommandBuffer::add(Command command, std::size_t operands, std::span<const std::byte> data) {
  command.first_operand = operands_.size() - operands;
  command.operand_count = operands;
  command.first_word = words_.size();
  command.word_count = Mln::ceil_div(data.size(), sizeof(std::uint32_t));
  words_.resize(words_.size() + command.word_count);
  if (!data.empty()) std::memcpy(&words_[command.first_word], data.data(), data.size());
  commands_.push_back(command);
  is_finished_ = false;
}

}  // namespace M::Gpu
