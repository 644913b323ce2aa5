// Calls one function of a `.vmfb`, for the tests that compare GraphRT with IREE's runtime.
//
//   graphrt_runner <device> <module> <function> <folder> [<type> <shape> <file>]...
//
// A shape is extents with spaces between them, or `scalar` for an argument that is no tensor.
// Parameters are the files `<folder>/<scope>.<key>`. Result `i` goes to `<folder>/result<i>`, and
// its type and shape to a line of standard output.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>

#include <mlrt/driver.hpp>
#include <mlrt/graphrt.hpp>

#include "base/mapped_file.hpp"

namespace {

M::Buffer map_file(const std::string& path) {
  const auto file = std::make_shared<Mln::MappedFile>(path);
  return M::Buffer::wrap_read_only(file->bytes(), file);
}

template <typename T>
T scalar(const M::Buffer& bytes) {
  T value;
  bytes.read(0, {reinterpret_cast<std::uint8_t*>(&value), sizeof value});
  return value;
}

M::Argument read_argument(M::Device& device, const std::string& type, const std::string& shape,
                          const std::string& path) {
  const M::Buffer file = map_file(path);
  const M::Buffer bytes = device.allocate(file.size(), M::MemoryKind::Device);
  bytes.write(0, file.bytes());
  if (shape == "scalar") {
    if (type == "f32") return scalar<float>(bytes);
    if (type == "i64") return scalar<std::int64_t>(bytes);
    return scalar<std::int32_t>(bytes);
  }
  std::istringstream extents(shape);
  using Extent = std::istream_iterator<std::int64_t>;
  return M::Tensor(bytes, Mln::parse_dtype(type).value(), {Extent(extents), Extent()});
}

void run(const std::vector<std::string>& words) {
  const std::string& folder = words.at(3);
  const auto parameters = [&](std::string_view scope, std::string_view key) {
    const std::string path = Mln::message("{}/{}.{}", folder, scope, key);
    return std::filesystem::exists(path) ? std::optional(map_file(path)) : std::nullopt;
  };
  // More threads than most machines that run the tests have cores, so that tiles get stolen.
  const M::DeviceOptions options{.threads = words[0] == "local-task" ? 3U : 0U};
  const auto device = M::DriverRegistry().open(words[0], options);
  const M::Program program(map_file(words[1]), device, {parameters});

  std::vector<M::Argument> arguments;
  for (std::size_t at = 4; at < words.size(); at += 3) {
    arguments.push_back(read_argument(*device, words[at], words.at(at + 1), words.at(at + 2)));
  }
  std::size_t index = 0;
  for (const M::Tensor& result :
       M::ExecutionContext(program).invoke(program.function(words[2]), arguments)) {
    std::vector<std::uint8_t> bytes(result.buffer().size());
    result.buffer().read(0, bytes);
    std::ofstream(Mln::message("{}/result{}", folder, index++), std::ios::binary)
        .write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
    std::cout << Mln::message("{} {}\n", result.dtype(), result.shape());
  }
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
