#pragma once

#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <string>

#include <mlrt/io.hpp>

#include "base/atomic_file.hpp"
#include "base/file_descriptor.hpp"
#include "base/mapped_file.hpp"
#include "support/diagnostics.hpp"
#include "support/temporary_folder.hpp"

namespace Testing {

/// Memory that Core must treat as a device's.
class HiddenMemory final : public M::DeviceMemory {
 public:
  [[nodiscard]] static M::Buffer allocate(std::size_t size, bool is_cuda) {
    return M::Buffer::on_device(std::make_shared<HiddenMemory>(size, is_cuda), size);
  }

  HiddenMemory(std::size_t size, bool is_cuda)
      : bytes_(M::Buffer::zeroed(size)), is_cuda_(is_cuda) {}

  void read(std::size_t offset, std::span<std::uint8_t> destination) const override {
    bytes_.read(offset, destination);
  }
  void write(std::size_t offset, std::span<const std::uint8_t> source) override {
    bytes_.write(offset, source);
  }
  bool with_cuda_address(const std::function<void(void*)>& use) const override {
    if (is_cuda_) use(bytes_.mutable_bytes().data());
    return is_cuda_;
  }

 private:
  M::Buffer bytes_;
  bool is_cuda_;
};

inline std::string contents_of(const M::Buffer& buffer) {
  std::string bytes(buffer.size(), '\0');
  buffer.read(0, {reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size()});
  return bytes;
}

/// A file of noise.
class IoTest : public testing::Test {
 protected:
  explicit IoTest(std::size_t size) {
    // The period is a prime, so that a piece in the wrong place shows.
    std::string period(65'537, '\0');
    std::ranges::generate(period, std::mt19937(1));
    while (noise.size() < size) noise += period;
    Mln::write_file(folder / "noise", noise);
    file = open("noise", O_RDONLY);
  }

  [[nodiscard]] Mln::FileDescriptor open(const std::string& name, int flags) const {
    return Mln::FileDescriptor(::open((folder / name).c_str(), flags, 0600));
  }

  /// From the file into `memory`, which is all zero, and on into another file. No byte beside those
  /// may change.
  M::IoResult round_trip(const M::Io& io, const M::Buffer& memory, std::size_t in_file,
                         std::size_t in_memory, std::size_t size) {
    const M::Buffer part = memory.slice(in_memory, size);
    const M::IoResult read = io.read(file.get(), in_file, part);
    std::string expected(memory.size(), '\0');
    expected.replace(in_memory, size, noise, in_file, size);
    EXPECT_TRUE(contents_of(memory) == expected) << size << " bytes were read";

    expected = std::string(in_memory + 9, 'x');
    Mln::write_file(folder / "copy", expected);
    const M::IoResult written = io.write(open("copy", O_WRONLY).get(), in_memory + 3, part);
    expected.replace(in_memory + 3, size, noise, in_file, size);
    EXPECT_TRUE(Mln::MappedFile(folder / "copy").text() == expected) << size << " were written";
    EXPECT_EQ(written.path, read.path);
    return read;
  }

  TemporaryFolder folder;
  std::string noise;
  Mln::FileDescriptor file;
};

}  // namespace Testing
