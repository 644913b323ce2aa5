// Prints how many bytes a second some threads can read from a buffer: the limit on decode, which
// reads every weight once for each token.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace {

/// A cache line, which the compiler reads with the widest vectors that it has.
using Line = std::uint64_t __attribute__((vector_size(64)));

constexpr int kPasses = 8;

/// Reads `lines` as so many sequential streams. How many of them keep the prefetchers busiest
/// differs between processors.
void read_lines(std::span<const Line> lines, std::size_t streams) {
  const std::size_t length = lines.size() / streams;
  for (int pass = 0; pass < kPasses; ++pass) {
    Line sum{};
    for (std::size_t index = 0; index < length; ++index) {
      for (std::size_t stream = 0; stream < streams; ++stream) {
        sum ^= lines[stream * length + index];
      }
    }
    asm volatile("" : : "m"(sum) : "memory");
  }
}

double bytes_per_second(std::span<const Line> lines, std::size_t threads, std::size_t streams) {
  const auto start = std::chrono::steady_clock::now();
  const std::size_t share = lines.size() / threads;
  std::vector<std::jthread> readers;
  readers.reserve(threads);
  for (std::size_t index = 0; index < threads; ++index) {
    readers.emplace_back(read_lines, lines.subspan(index * share, share), streams);
  }
  readers.clear();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  return static_cast<double>(lines.size_bytes()) * kPasses / time.count();
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) {
    std::fputs("usage: bench_read_bandwidth <bytes> <threads>\n", stderr);
    return 2;
  }
  // Not zeros: pages that were never written all map to one.
  const std::vector<Line> lines(std::stoull(arguments[1]) / sizeof(Line), Line{1});
  double best = 0;
  for (const std::size_t streams : {1, 2, 3, 5}) {
    best = std::max(best, bytes_per_second(lines, std::stoull(arguments[2]), streams));
  }
  std::printf("%.0f\n", best);
}
