#pragma once

#include "mlrt/driver/gpu/context.hpp"
#include "mlrt/driver/gpu/executable.hpp"

namespace M::Gpu {

/// Only a list: a queue turns it into the vendor's form when it knows the slots.
class GpuCommandBuffer final : public CommandBuffer {
 public:
  struct Command {
    enum class Kind : std::uint8_t { Dispatch, Fill, Copy, Update, Barrier };

    Kind kind;
    std::uint32_t function = 0;
    const GpuExecutable* executable = nullptr;
    std::array<std::uint32_t, 3> workgroups{};
    std::uintptr_t tag = 0;
    std::uint32_t first_operand = 0;
    std::uint32_t operand_count = 0;
    /// Of a dispatch's constants, a fill's eight bytes, or an update's bytes.
    std::size_t first_word = 0;
    std::size_t word_count = 0;
  };

  explicit GpuCommandBuffer(const Context& context) : context_(context) {}

  void reset() override;
  void dispatch(const Dispatch& dispatch) override;
  void fill(const BufferRange& target, std::uint64_t pattern, std::size_t pattern_size) override;
  void copy(const BufferRange& source, const BufferRange& target) override;
  void update(std::span<const std::uint8_t> source, const BufferRange& target) override;
  void barrier() override;
  void finish() override { is_finished_ = true; }

  /// Throws unless it is finished.
  [[nodiscard]] std::span<const Command> commands() const;
  [[nodiscard]] std::span<const std::uint32_t> words_of(const Command& command) const {
    return {words_.data() + command.first_word, command.word_count};
  }
  /// Replaces the contents of `regions` by the command's operands, with slots taken from `table`.
  void resolve(const Command& command, std::span<const BufferRange> table,
               std::vector<Region>& regions) const;

 private:
  enum class Access : std::uint8_t { Unknown, Write };

  struct Operand {
    /// For a slot: the offset and length within its entry.
    Region region;
    std::optional<std::uint32_t> slot;
    Access access;
  };

  [[nodiscard]] Region locate(const BufferRange& range, Access access) const;
  void add_operand(const BufferRange& range, Access access);
  /// Adds a command over the last `operands` operands, with a copy of `data`.
  void add(Command command, std::size_t operands, std::span<const std::byte> data = {});

  const Context& context_;
  std::vector<Command> commands_;
  std::vector<Operand> operands_;
  std::vector<std::uint32_t> words_;
  bool is_finished_ = false;
};

}  // namespace M::Gpu
