#include "mlrt/driver/cpu/queue.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/checked.hpp"
#include "mlrt/driver/cpu/thread_state.hpp"
#include "mlrt/driver/errors.hpp"

namespace M::Cpu {
namespace {

Mln::Diagnostic describe(const TileFailure& failure) {
  const Command& command = *failure.command;
  if (command.executable == nullptr) {
    return Mln::diagnostic(DriverErrors::kBadCommand,
                           "a copy's source and target differ in length");
  }
  const std::string reason =
      failure.reason != nullptr ? failure.reason : Mln::message("status {}", failure.status);
  const auto report = failure.kernel.empty()
                          ? Mln::diagnostic(DriverErrors::kDispatchFailed, failure.status)
                          : Mln::diagnostic(DriverErrors::kKernelFailed, failure.kernel, reason);
  return report.with_location(Mln::message(
      "dispatch `{}`", command.executable->library().function_names[command.function_index]));
}

}  // namespace

void CpuQueue::submit(const Submission& submission) {
  try {
    for (const TimePoint& wait : submission.waits) wait.timeline->wait(wait.value);
    if (submission.commands != nullptr) {
      run(static_cast<CpuCommandBuffer&>(*submission.commands), submission);
    }
  } catch (const Mln::Diagnostic& failure) {
    for (const TimePoint& signal : submission.signals) signal.timeline->fail(failure);
    return;
  }
  for (const TimePoint& signal : submission.signals) signal.timeline->signal(signal.value);
}

void CpuQueue::run(CpuCommandBuffer& commands, const Submission& submission) {
  require_stack_for_graphs();
  const ScopedFloatMode float_mode;
  const std::span<const Phase> phases = commands.prepare(submission.bindings);
  if (submission.dispatch_times == nullptr && commands.streamed().empty()) [[likely]] {
    for (const Phase& phase : phases) {
      run_tiles(commands.commands(phase), 0, phase.tiles, submission.cancellation);
    }
    return;
  }
  StreamWindow window(commands.streamed());
  for (const Phase& phase : phases) {
    if (submission.dispatch_times == nullptr) {
      run_in_parts(commands.commands(phase), window.advance(phase.end_command), window,
                   submission.cancellation);
      continue;
    }
    std::uint32_t end_command = phase.first_command;
    for (const Command& command : commands.commands(phase)) {
      run_timed(command, window.advance(++end_command), window, submission);
    }
  }
}

void CpuQueue::run_timed(Command command, std::size_t parts, const StreamWindow& window,
                         const Submission& submission) {
  command.end_tile -= std::exchange(command.first_tile, 0);
  const std::int64_t start_ns = host_time_ns();
  run_in_parts({&command, 1}, parts, window, submission.cancellation);
  if (command.executable == nullptr) return;
  const Abi::DispatchState& grid = command.state;
  submission.dispatch_times->push_back(
      {command.executable,
       command.function_index,
       {grid.workgroup_count_x, grid.workgroup_count_y, grid.workgroup_count_z},
       command.tag,
       start_ns,
       host_time_ns()});
}

void CpuQueue::run_in_parts(std::span<const Command> commands, std::size_t parts,
                            const StreamWindow& window, const Cancellation* cancellation) {
  const std::size_t tiles = commands.back().end_tile;
  // Tiles that are neighbours mostly read weights that are. Every thread gets as many of them.
  const std::size_t step = Mln::round_up(Mln::ceil_div(tiles, parts), worker_lanes_.size() + 1);
  for (std::size_t first = 0; first < tiles; first += step) {
    if (first != 0) window.release();
    run_tiles(commands, static_cast<std::uint32_t>(first),
              static_cast<std::uint32_t>(std::min(step, tiles - first)), cancellation);
  }
}

void CpuQueue::run_tiles(std::span<const Command> commands, std::uint32_t first,
                         std::uint32_t tiles, const Cancellation* cancellation) {
  std::atomic<bool> has_stopped{false};
  std::optional<TileFailure> first_failure;

  const auto run_range = [&, commands, cancellation](std::uint32_t begin, std::uint32_t end,
                                                     Lane& lane) {
    for (auto command = std::ranges::upper_bound(commands, begin, {}, &Command::end_tile);
         begin != end && !has_stopped.load(std::memory_order_relaxed); ++command) {
      if (cancellation != nullptr && cancellation->is_requested()) {
        has_stopped = true;
        return;
      }
      const std::uint32_t stop = std::min(end, command->end_tile);
      const auto failure =
          lane.run(*command, begin - command->first_tile, stop - command->first_tile);
      if (failure && !has_stopped.exchange(true)) first_failure = failure;
      begin = stop;
    }
  };

  if (tiles == 1) {
    run_range(first, first + 1, caller_lane_);
  } else {
    pool_.parallel_for(tiles, [this, run_range, first](std::uint32_t begin, std::uint32_t end,
                                                       std::size_t thread) {
      if (thread == 0) return run_range(first + begin, first + end, caller_lane_);
      const ScopedFloatMode float_mode;
      run_range(first + begin, first + end, worker_lanes_[thread - 1]);
    });
  }
  if (first_failure) Mln::raise(describe(*first_failure));
  if (has_stopped) Mln::raise(kCancelled);
}

}  // namespace M::Cpu
