// Runs a workgroup's threads as coroutines. Each runs as far as it can before the next one starts,
// so a missing barrier shows as a wrong result.

#include "gpu_kernels/emulation/launch.hpp"

#include <ucontext.h>

#include <cstdlib>
#include <tuple>
#include <vector>

#include "mlrt/kernels/gpu/code/sizes.h"

namespace {

constexpr int kWarp = 32;

enum class State { AtShuffle, AtBarrier, Done };

struct Thread {
  ucontext_t context;
  State state;
  int shuffles;
  /// Two, so that a thread may offer its next value before the others have taken the last.
  float offered[2];
  alignas(16) char stack[32 << 10];
};

// A kernel asks for its place with no argument, as on a card.
struct Machine {
  std::vector<Thread> threads = std::vector<Thread>(kThreads);
  ucontext_t scheduler;
  int current;
  std::array<std::uint32_t, 3> group, groups;
  void* kernel;
  Emulation::Parameters parameters;
} machine;

void wait(State state) {
  Thread& thread = machine.threads[machine.current];
  thread.state = state;
  swapcontext(&thread.context, &machine.scheduler);
}

void run_thread() {
  std::apply(
      [](auto... words) {
        reinterpret_cast<void (*)(decltype(words)...)>(machine.kernel)(words...);
      },
      machine.parameters);
  wait(State::Done);
}

// Where they have all stopped, which must be the same kind of place.
State common_state(int first, int count) {
  for (int i = first; i < first + count; ++i) {
    if (machine.threads[i].state != machine.threads[first].state) std::abort();
  }
  return machine.threads[first].state;
}

void run_group(bool is_backwards) {
  for (Thread& thread : machine.threads) {
    getcontext(&thread.context);
    thread.context.uc_stack = {.ss_sp = thread.stack, .ss_size = sizeof thread.stack};
    thread.shuffles = 0;
    makecontext(&thread.context, run_thread, 0);
  }
  do {
    for (int turn = 0; turn < kThreads; turn += kWarp) {
      const int warp = is_backwards ? kThreads - kWarp - turn : turn;
      do {
        for (int lane = 0; lane < kWarp; ++lane) {
          machine.current = warp + (is_backwards ? kWarp - 1 - lane : lane);
          swapcontext(&machine.scheduler, &machine.threads[machine.current].context);
        }
      } while (common_state(warp, kWarp) == State::AtShuffle);
    }
  } while (common_state(0, kThreads) == State::AtBarrier);
}

}  // namespace

int thread_index() {
  return machine.current;
}

int group_along(int axis) {
  return static_cast<int>(machine.group[axis]);
}

int groups_along(int axis) {
  return static_cast<int>(machine.groups[axis]);
}

void barrier() {
  wait(State::AtBarrier);
}

float shuffle_xor(float value, int mask) {
  Thread& thread = machine.threads[machine.current];
  const int slot = thread.shuffles++ % 2;
  thread.offered[slot] = value;
  wait(State::AtShuffle);
  return machine.threads[machine.current ^ mask].offered[slot];
}

void emulated_launch(void* kernel, const std::array<std::uint32_t, 3>& workgroups,
                     const Emulation::Parameters& parameters) {
  machine.kernel = kernel;
  machine.groups = workgroups;
  machine.parameters = parameters;
  auto& [x, y, z] = machine.group;
  for (z = 0; z < workgroups[2]; ++z) {
    for (y = 0; y < workgroups[1]; ++y) {
      for (x = 0; x < workgroups[0]; ++x) run_group(x % 2 == 1);
    }
  }
}
