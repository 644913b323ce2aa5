// Prints the bytes that a device reads and writes in a second, when it copies within its memory.

#include <algorithm>
#include <chrono>
#include <iostream>

#include <mlrt/driver.hpp>

namespace {

// Far more than a card's cache.
constexpr std::size_t kBytes = std::size_t{512} << 20;
constexpr int kCopies = 4;
constexpr std::uint64_t kRounds = 5;

double bandwidth(M::Device& device) {
  const M::Buffer source = device.allocate(kBytes, M::MemoryKind::Zeroed);
  const M::Buffer target = device.allocate(kBytes, M::MemoryKind::Device);
  const auto commands = device.create_command_buffer();
  for (int i = 0; i < kCopies; ++i) {
    commands->copy({&source}, {&target});
    commands->barrier();
  }
  commands->finish();

  const auto timeline = device.create_timeline();
  const auto queue = device.create_queue();
  double best = 0;
  for (std::uint64_t round = 1; round <= kRounds; ++round) {
    const M::TimePoint done{timeline.get(), round};
    const auto start = std::chrono::steady_clock::now();
    queue->submit({.commands = commands.get(), .signals = {&done, 1}});
    timeline->wait(round);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    best = std::max(best, 2.0 * kBytes * kCopies / time.count());
  }
  return best;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("usage: bench_gpu_bandwidth <driver>");
  const auto device = M::DriverRegistry().open(arguments[1]);
  std::cerr << device->info().uri() << " is " << device->info().name << '\n';
  std::cout << bandwidth(*device) << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
