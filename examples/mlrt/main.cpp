// Runs a precompiled graph that calls two functions of this program. Neither ends before the other
// has started, so a result shows that they overlap.

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <iterator>
#include <mutex>
#include <numeric>
#include <stdexcept>
#include <vector>

#include <asyncrt/async_value.hpp>
#include <mlrt/driver.hpp>
#include <mlrt/graphrt.hpp>

#include "sort.h"

namespace {

class Meeting {
 public:
  bool attend() {
    std::unique_lock lock(mutex_);
    ++present_;
    changed_.notify_all();
    return changed_.wait_for(lock, std::chrono::seconds(30), [this] { return present_ == 2; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int present_ = 0;
};

M::Buffer read_file(const char* path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(Mln::message("cannot read `{}`", path));
  return M::Buffer::copy_of(std::vector<std::uint8_t>(std::istreambuf_iterator<char>(file), {}));
}

void run(const char* path) {
  Meeting meeting;
  M::ThreadPool pool(2);

  // A host primitive in C++. It returns at once, with the value of work that goes on elsewhere.
  const auto running_sum = [&](M::Input<float> x, M::Output<float> y) {
    if (x.size() != y.size()) throw std::invalid_argument("it gives one sum for each element");
    return M::async(pool, [&meeting, x, y] {
      if (!meeting.attend()) throw std::runtime_error("it ran alone");
      std::partial_sum(x.begin(), x.end(), y.begin());
      return M::Done{};
    });
  };
  M::ProgramOptions options;
  options.primitives = {M::host_primitive("demo.running_sum", running_sum),
                        M::c_host_primitive("demo.sort", {1, 1}, demo_sort, &meeting)};

  const M::Program program(read_file(path), M::DriverRegistry().open("local-task://"), options);
  M::ExecutionContext context(program);

  std::array<float, 4> values{3, -1, 4, 2};
  const std::span bytes(reinterpret_cast<std::uint8_t*>(values.data()), sizeof values);
  const M::Argument arguments[] = {M::Tensor(M::Buffer::copy_of(bytes), Mln::DType::Float32, {4})};
  context.invoke(program.function("main"), arguments).front().buffer().read(0, bytes);
  for (const float value : values) std::cout << value << '\n';
}

}  // namespace

int meet(void* meeting) {
  return static_cast<Meeting*>(meeting)->attend() ? 1 : 0;
}

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("usage: overlap graph.vmfb");
  run(arguments[1]);
  return 0;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
