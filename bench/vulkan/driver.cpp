// Our side of the `vulkan` benchmark: `bench_vulkan <module> <rows> <columns> <input> <output>`
// calls `main` on a matrix of f32 that is on the device, prints the mean microseconds of a call,
// and writes the last result.

#include <chrono>
#include <fstream>
#include <iostream>

#include <mlrt/driver.hpp>
#include <mlrt/graphrt.hpp>

#include "base/mapped_file.hpp"

namespace {

using Clock = std::chrono::steady_clock;

/// As long as `iree-benchmark-module` measures.
constexpr std::chrono::milliseconds kLeastTime{500};

void run(const std::vector<std::string>& words) {
  const Mln::MappedFile module(words.at(0));
  const Mln::MappedFile input(words.at(3));
  const auto device = M::DriverRegistry().open("vulkan://");
  const M::Program program(M::Buffer::wrap_read_only(module.bytes(), nullptr), device);
  M::ExecutionContext context(program);
  const M::Buffer matrix = device->allocate(input.bytes().size(), M::MemoryKind::Device);
  matrix.write(0, input.bytes());
  const M::Argument argument =
      M::Tensor(matrix, Mln::DType::Float32, {std::stol(words[1]), std::stol(words[2])});
  const M::FunctionId main = program.function("main");
  // A Session always passes one.
  const M::Cancellation cancellation;
  const auto call = [&] { return context.invoke(main, {&argument, 1}, &cancellation); };

  call();
  int calls = 0;
  const auto start = Clock::now();
  for (; Clock::now() - start < kLeastTime; ++calls) call();
  std::cout << std::chrono::duration<double, std::micro>(Clock::now() - start).count() / calls
            << '\n';

  const M::Buffer result = call().at(0).buffer();
  std::string bytes(result.size(), '\0');
  result.read(0, {reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size()});
  std::ofstream(words.at(4), std::ios::binary) << bytes;
}

}  // namespace

int main(int count, char** words) {
  try {
    run({words + 1, words + count});
    return 0;
  } catch (const Mln::Diagnostic& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
  }
}
