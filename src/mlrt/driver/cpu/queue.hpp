#pragma once

#include <span>

#include <asyncrt/thread_pool.hpp>
#include <mlrt/device.hpp>

#include "mlrt/driver/cpu/lane.hpp"

namespace M::Cpu {

/// Runs each submission before `submit` returns. The calling thread walks the phases: it runs one
/// of a single tile by itself, and shares a larger one with the pool.
class CpuQueue final : public Queue {
 public:
  /// `worker_lanes` has a lane for each worker of `pool`; the device's queues share them.
  CpuQueue(ThreadPool& pool, std::span<Lane> worker_lanes)
      : pool_(pool), worker_lanes_(worker_lanes) {}

  void submit(const Submission& submission) override;

 private:
  void run(CpuCommandBuffer& commands, const Submission& submission);
  /// Runs `command` alone, so that the time is all its own.
  void run_timed(Command command, std::size_t parts, const StreamWindow& window,
                 const Submission& submission);
  /// Runs the tiles in so many `parts`, and empties `window` between them.
  void run_in_parts(std::span<const Command> commands, std::size_t parts,
                    const StreamWindow& window, const Cancellation* cancellation);
  /// Runs `tiles` tiles of one phase, from `first` on.
  void run_tiles(std::span<const Command> commands, std::uint32_t first, std::uint32_t tiles,
                 const Cancellation* cancellation);

  ThreadPool& pool_;
  std::span<Lane> worker_lanes_;
  Lane caller_lane_;
};

}  // namespace M::Cpu
