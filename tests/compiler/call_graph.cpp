// call_graph <artifact> <graph> <folder> [<shape>...]
//
// Calls a graph on the files `in0`, `in1`... of the folder, whose shapes are like `2,3`. It writes
// the results to `out0`, `out1`..., prints the shape of each, and writes the inputs back. Before
// that it fills every result with other bytes, to show whether one shares an input's storage.

#include <iostream>
#include <sstream>

#include <mln/runtime/runtime.hpp>

#include "base/atomic_file.hpp"
#include "base/mapped_file.hpp"

namespace {

void save(const std::string& path, const Mln::Buffer& buffer) {
  std::string bytes(buffer.size(), '\0');
  buffer.read(std::as_writable_bytes(std::span(bytes)));
  Mln::write_file(path, bytes);
}

Mln::Buffer load(const std::string& path, const char* extents) {
  std::vector<std::int64_t> shape;
  std::istringstream text(extents);
  for (std::string extent; std::getline(text, extent, ',');) shape.push_back(std::stoll(extent));
  const Mln::MappedFile file(path);
  Mln::Buffer buffer(file.bytes().size(), shape);
  buffer.write(std::as_bytes(file.bytes()));
  return buffer;
}

}  // namespace

int main(int count, char** arguments) try {
  const std::string folder = arguments[3];
  std::vector<Mln::Buffer> inputs;
  for (int i = 4; i < count; ++i) {
    inputs.push_back(load(Mln::message("{}/in{}", folder, i - 4), arguments[i]));
  }
  Mln::Runtime runtime;
  auto session = runtime.session();
  session.load(arguments[1]);
  std::vector<Mln::Buffer> results = session.invoke(arguments[2], inputs);
  for (std::size_t i = 0; i < results.size(); ++i) {
    save(Mln::message("{}/out{}", folder, i), results[i]);
    std::cout << Mln::message("{}\n", results[i].shape());
    results[i].write(std::vector(results[i].size(), std::byte{0x55}));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    save(Mln::message("{}/in{}", folder, i), inputs[i]);
  }
} catch (const Mln::Diagnostic& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
