#include "mlrt/driver/cpu/command_buffer.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "base/checked.hpp"
#include "mlrt/driver/command_checks.hpp"

namespace M::Cpu {
namespace {

/// Some microseconds of copying: less is not worth another thread.
constexpr std::size_t kTransferTileBytes = std::size_t{128} << 10;

std::span<std::uint8_t> select(std::span<std::uint8_t> bytes, const BufferRange& range) {
  return bytes.subspan(range.offset, length_within(range, bytes.size()));
}

void note_if_streamed(std::vector<StreamedOperand>& streamed, std::uint32_t command,
                      const Buffer& buffer, std::span<const std::uint8_t> bytes) {
  const Mapping* mapping = buffer.mapping();
  if (mapping != nullptr && mapping->is_streamed) [[unlikely]] {
    streamed.push_back({command, mapping, bytes});
  }
}

/// One tile's part of a transfer. The target is the last binding.
struct TransferPart {
  TransferPart(const Abi::DispatchState& state, std::uint32_t tile)
      : offset(tile * kTransferTileBytes),
        target(state.bindings[state.binding_count - 1] + offset),
        size(tile + 1 == state.workgroup_count_x
                 ? state.binding_lengths[state.binding_count - 1] - offset
                 : kTransferTileBytes) {}

  std::size_t offset;
  std::uint8_t* target;
  std::size_t size;
};

int fill_tile(const Abi::Environment*, const Abi::DispatchState* state,
              const Abi::WorkgroupState* tile) {
  const TransferPart part(*state, tile->x);
  std::uint64_t pattern = 0;
  std::memcpy(&pattern, state->constants, sizeof pattern);
  std::size_t done = 0;
  for (; done + sizeof pattern <= part.size; done += sizeof pattern) {
    std::memcpy(part.target + done, &pattern, sizeof pattern);
  }
  if (done != part.size) std::memcpy(part.target + done, &pattern, part.size - done);
  return 0;
}

int copy_tile(const Abi::Environment*, const Abi::DispatchState* state,
              const Abi::WorkgroupState* tile) {
  // Not before now, because a slot has no length until it is submitted.
  if (state->binding_lengths[0] != state->binding_lengths[1]) return 1;
  const TransferPart part(*state, tile->x);
  if (part.size != 0) std::memmove(part.target, state->bindings[0] + part.offset, part.size);
  return 0;
}

int update_tile(const Abi::Environment*, const Abi::DispatchState* state,
                const Abi::WorkgroupState* tile) {
  const TransferPart part(*state, tile->x);
  std::memcpy(part.target, state->constants + part.offset / sizeof(std::uint32_t), part.size);
  return 0;
}

}  // namespace

CpuCommandBuffer::CpuCommandBuffer(std::size_t threads)
    : max_concurrency_(std::min<std::size_t>(threads, std::numeric_limits<std::uint8_t>::max())) {}

void CpuCommandBuffer::reset() {
  commands_.clear();
  phases_.clear();
  constants_.clear();
  bindings_.clear();
  binding_lengths_.clear();
  slot_uses_.clear();
  streamed_recorded_.clear();
  open_phase_ = {};
  is_finished_ = false;
}

void CpuCommandBuffer::dispatch(const Dispatch& dispatch) {
  const auto& executable = static_cast<const CpuExecutable&>(*dispatch.executable);
  const Abi::Library& library = executable.library();
  check_function(dispatch, library.function_count);
  const Abi::FunctionAttributes& takes = library.attributes[dispatch.function];
  check_operands(dispatch, library.function_names[dispatch.function], takes.constant_count,
                 takes.binding_count);
  const auto [x, y, z] = dispatch.workgroups;
  if (x == 0 || y == 0 || z == 0) return;
  for (const BufferRange& range : dispatch.bindings) add_binding(range, Access::Unknown);
  for (const std::uint32_t constant : dispatch.constants) constants_.push_back(constant);
  Command& command = add(library.functions[dispatch.function], dispatch.workgroups,
                         dispatch.constants.size(), dispatch.bindings.size());
  command.executable = &executable;
  command.function_index = dispatch.function;
  command.tag = dispatch.tag;
}

void CpuCommandBuffer::fill(const BufferRange& target, std::uint64_t pattern,
                            std::size_t pattern_size) {
  pattern = repeat_pattern(pattern, pattern_size);
  add_binding(target, Access::Write);
  constants_.push_back(static_cast<std::uint32_t>(pattern));
  constants_.push_back(static_cast<std::uint32_t>(pattern >> 32));
  add(fill_tile, transfer_tiles(), 2, 1);
}

void CpuCommandBuffer::copy(const BufferRange& source, const BufferRange& target) {
  add_binding(source, Access::Unknown);
  add_binding(target, Access::Write);
  add(copy_tile, transfer_tiles(), 0, 2);
}

void CpuCommandBuffer::update(std::span<const std::uint8_t> source, const BufferRange& target) {
  const BufferRange updated = updated_range(source, target);
  if (source.empty()) return;
  add_binding(updated, Access::Write);
  const std::size_t words = Mln::ceil_div(source.size(), sizeof(std::uint32_t));
  constants_.resize(constants_.size() + words);
  std::memcpy(&constants_[constants_.size() - words], source.data(), source.size());
  add(update_tile, transfer_tiles(), words, 1);
}

void CpuCommandBuffer::barrier() {
  if (open_phase_.tiles == 0) return;
  phases_.push_back(open_phase_);
  open_phase_ = {open_phase_.end_command, open_phase_.end_command, 0};
}

void CpuCommandBuffer::finish() {
  barrier();
  // Only now have the arrays stopped moving.
  for (Command& command : commands_) {
    command.state.constants = constants_.data() + command.first_constant;
    command.state.bindings = bindings_.data() + command.first_binding;
    command.state.binding_lengths = binding_lengths_.data() + command.first_binding;
  }
  is_finished_ = true;
}

std::span<const Phase> CpuCommandBuffer::prepare(std::span<const BufferRange> table) {
  check_finished(is_finished_);
  streamed_ = streamed_recorded_;
  for (const SlotUse& use : slot_uses_) {
    const auto bytes = select(resolve(slot_entry(table, use.range.slot), use.access), use.range);
    bindings_[use.binding] = bytes.data();
    binding_lengths_[use.binding] = bytes.size();
    note_if_streamed(streamed_, use.command, *table[use.range.slot].buffer, bytes);
  }
  std::ranges::sort(streamed_, {}, &StreamedOperand::command);
  return phases_;
}

std::span<std::uint8_t> CpuCommandBuffer::resolve(const BufferRange& range, Access access) {
  if (access == Access::Write) return select(range.buffer->mutable_bytes(), range);
  const auto bytes = range.buffer->bytes();
  return select({const_cast<std::uint8_t*>(bytes.data()), bytes.size()}, range);
}

void CpuCommandBuffer::add_binding(const BufferRange& range, Access access) {
  is_finished_ = false;
  std::span<std::uint8_t> bytes;
  if (range.buffer != nullptr) {
    bytes = resolve(range, access);
    note_if_streamed(streamed_recorded_, open_phase_.end_command, *range.buffer, bytes);
  } else {
    slot_uses_.push_back({bindings_.size(), range, access, open_phase_.end_command});
  }
  bindings_.push_back(bytes.data());
  binding_lengths_.push_back(
      range.buffer == nullptr && range.length != BufferRange::kRest ? range.length : bytes.size());
}

std::array<std::uint32_t, 3> CpuCommandBuffer::transfer_tiles() const {
  const auto tiles =
      std::clamp<std::size_t>(binding_lengths_.back() / kTransferTileBytes, 1, 65536);
  return {static_cast<std::uint32_t>(tiles), 1, 1};
}

Command& CpuCommandBuffer::add(Abi::Function function, std::array<std::uint32_t, 3> tiles,
                               std::size_t constants, std::size_t bindings) {
  const auto [x, y, z] = tiles;
  const auto count = Mln::checked_multiply(std::uint64_t{x} * y, z);
  if (!count || *count > std::numeric_limits<std::uint32_t>::max() - open_phase_.tiles ||
      z > std::numeric_limits<std::uint16_t>::max()) {
    refuse_command(Mln::message("{} by {} by {} workgroups are too many", x, y, z));
  }
  is_finished_ = false;
  Command& command = commands_.emplace_back();
  command.state = {.workgroup_size_x = 1,
                   .workgroup_size_y = 1,
                   .workgroup_size_z = 1,
                   .constant_count = static_cast<std::uint16_t>(constants),
                   .workgroup_count_x = x,
                   .workgroup_count_y = y,
                   .workgroup_count_z = static_cast<std::uint16_t>(z),
                   .max_concurrency = max_concurrency_,
                   .binding_count = static_cast<std::uint8_t>(bindings)};
  command.function = function;
  command.first_constant = constants_.size() - constants;
  command.first_binding = bindings_.size() - bindings;
  command.first_tile = open_phase_.tiles;
  command.end_tile = open_phase_.tiles += *count;
  ++open_phase_.end_command;
  return command;
}

}  // namespace M::Cpu
