#pragma once

#include <vector>

#include <mlrt/device.hpp>

#include "mlrt/driver/cpu/executable.hpp"
#include "mlrt/driver/cpu/library_abi.hpp"
#include "mlrt/driver/cpu/streaming.hpp"

namespace M::Cpu {

/// A grid of workgroups, here called tiles. Fills and copies are commands too, with built-in code.
struct Command {
  Abi::DispatchState state;
  Abi::Function function;
  const CpuExecutable* executable;  ///< Null for a fill or a copy.
  std::uint32_t function_index;
  /// Its tiles, among those of its phase.
  std::uint32_t first_tile;
  std::uint32_t end_tile;
  std::uint32_t first_constant;
  std::uint32_t first_binding;
  std::uintptr_t tag;
};

/// The commands between two barriers. It has at least one tile, and so has each of them.
struct Phase {
  std::uint32_t first_command;
  std::uint32_t end_command;
  std::uint32_t tiles;
};

class CpuCommandBuffer final : public CommandBuffer {
 public:
  explicit CpuCommandBuffer(std::size_t threads);

  void reset() override;
  void dispatch(const Dispatch& dispatch) override;
  void fill(const BufferRange& target, std::uint64_t pattern, std::size_t pattern_size) override;
  void copy(const BufferRange& source, const BufferRange& target) override;
  void update(std::span<const std::uint8_t> source, const BufferRange& target) override;
  void barrier() override;
  void finish() override;

  /// Points the operands that were recorded as slots at `table`, and returns the plan to run.
  [[nodiscard]] std::span<const Phase> prepare(std::span<const BufferRange> table);

  [[nodiscard]] std::span<const Command> commands(const Phase& phase) const {
    return {commands_.data() + phase.first_command, commands_.data() + phase.end_command};
  }

  /// As of `prepare`, in the order of their commands.
  [[nodiscard]] std::span<const StreamedOperand> streamed() const { return streamed_; }

 private:
  enum class Access { Unknown, Write };

  struct SlotUse {
    std::size_t binding;
    BufferRange range;
    Access access;
    std::uint32_t command;
  };

  /// Adds a command over the last `constants` constants and the last `bindings` bindings.
  Command& add(Abi::Function function, std::array<std::uint32_t, 3> tiles, std::size_t constants,
               std::size_t bindings);
  [[nodiscard]] static std::span<std::uint8_t> resolve(const BufferRange& range, Access access);
  void add_binding(const BufferRange& range, Access access);
  /// For a command that writes the last binding.
  [[nodiscard]] std::array<std::uint32_t, 3> transfer_tiles() const;

  std::uint8_t max_concurrency_;
  std::vector<Command> commands_;
  std::vector<Phase> phases_;
  std::vector<std::uint32_t> constants_;
  std::vector<std::uint8_t*> bindings_;
  std::vector<std::size_t> binding_lengths_;
  std::vector<SlotUse> slot_uses_;
  /// Those that were recorded as Buffers, and those together with the slots' of one submission.
  std::vector<StreamedOperand> streamed_recorded_;
  std::vector<StreamedOperand> streamed_;
  Phase open_phase_{};
  bool is_finished_ = false;
};

}  // namespace M::Cpu
