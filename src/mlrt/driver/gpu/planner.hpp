#pragma once

#include "mlrt/driver/gpu/command_buffer.hpp"

namespace M::Gpu {

/// Turns the submissions of one queue into batches, one submission at a time. It has the memory
/// that they borrow.
class Planner {
 public:
  explicit Planner(Context& context) : context_(context) {}

  /// Replaces the last plan, whose work has ended.
  void plan(const GpuCommandBuffer& commands, std::span<const BufferRange> table, bool is_timed);

  [[nodiscard]] std::span<const Batch> batches() const { return {batches_.data(), batch_count_}; }
  /// Equal for plans that differ only in their operands and workgroup counts.
  [[nodiscard]] std::uint64_t shape() const { return shape_; }
  /// Of a timed plan. Each has two Timestamp steps, in one batch.
  [[nodiscard]] std::span<const DispatchTime> dispatches() const { return dispatches_; }

  /// After the work has ended: throws E3420 if a kernel has set its status.
  void check_statuses() const;

 private:
  using Command = GpuCommandBuffer::Command;

  /// Memory that grows to what a plan needs, and shrinks when it has long been too large.
  struct Loan {
    /// The region is of use only if the plan then `fits`.
    Region take(std::uint64_t size);
    /// If not, it makes room, and the plan must be made again.
    bool fits(Context& context);

    MemoryKind kind;
    Buffer buffer{};
    Region region{};
    std::uint64_t used = 0;
    std::uint64_t needed = 0;
    std::uint32_t oversized_plans = 0;
  };

  struct Status {
    std::uint64_t offset;  ///< In `host_memory_`.
    const GpuExecutable::Function* function;
  };

  void lower(const GpuCommandBuffer& commands, std::span<const BufferRange> table, bool is_timed);
  void add_dispatch(const Command& command, std::span<const std::uint32_t> constants,
                    bool is_timed);
  /// Returns the workgroups of its main launch.
  std::array<std::uint32_t, 3> add_primitive(const GpuExecutable::Function& function,
                                             std::span<const std::uint32_t> constants);
  std::array<std::uint32_t, 3> add_launches(const GpuExecutable::Function& function,
                                            const GpuPlan& plan,
                                            std::span<const std::uint32_t> constants);
  void add_launch(const Kernel& kernel, std::array<std::uint32_t, 3> workgroups,
                  std::span<const std::uint32_t> constants);
  void add_fill(const Region& target, std::uint64_t pattern);
  void add_copy(const Region& source, const Region& target);
  void add_barrier();
  void add(const Step& step, std::span<const Region> regions = {},
           std::span<const std::uint32_t> constants = {});
  void begin_batch();
  /// Puts `size` bytes where the device can reach them.
  Region literal(const void* bytes, std::size_t size);

  Context& context_;
  /// Beyond `batch_count_` they are kept for their storage.
  std::vector<Batch> batches_;
  std::size_t batch_count_ = 0;
  std::uint64_t shape_ = 0;
  std::vector<DispatchTime> dispatches_;
  std::vector<Status> statuses_;
  Loan scratch_{MemoryKind::Device};
  /// For the bytes of updates and fills, for statuses, and for constants that a kernel binds.
  Loan host_memory_{MemoryKind::HostVisible};
  /// Of the command in hand.
  std::vector<Region> operands_;
};

}  // namespace M::Gpu
