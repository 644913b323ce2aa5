// IO on each kind of memory.

#include <filesystem>

#include <mlrt/driver.hpp>

#include "io/fixture.hpp"
#include "support/validation_log.hpp"

namespace {

using Testing::Raises;

/// Staging goes in pieces of this size, through two blocks.
constexpr std::size_t kPiece = std::size_t{4} << 20;

class Io : public Testing::IoTest, public testing::WithParamInterface<std::string> {
 protected:
  Io() : IoTest(2 * kPiece + 65'536) {}

  void SetUp() override {
    if (GetParam() == "plain") return;
    const std::string name = GetParam() == "local" ? "local-sync" : GetParam();
    const M::DriverRegistry drivers;
    const auto devices = drivers.devices();
    if (std::ranges::count(devices, name, &M::DeviceInfo::driver) == 0) {
      GTEST_SKIP() << "needs a device for " << name;
    }
    device = drivers.open(name + "://");
  }

  [[nodiscard]] M::Buffer zeros(std::size_t size) const {
    return device ? device->allocate(size, M::MemoryKind::Zeroed)
                  : Testing::HiddenMemory::allocate(size, /*is_cuda=*/false);
  }

  std::shared_ptr<M::Device> device;
  const M::Io io{/*cufile_library=*/""};
};

// `plain` is memory whose driver leaves the pieces to Core.
INSTANTIATE_TEST_SUITE_P(Memory, Io, testing::Values("local", "vulkan", "cuda", "plain"),
                         [](const auto& each) { return each.param; });

TEST_P(Io, RoundTripsAtOddOffsetsAndLengths) {
  const auto path = GetParam() == "local" ? M::IoPath::Direct : M::IoPath::Staged;
  std::vector<std::size_t> sizes{0, 1, 3, 4095, 4097, kPiece, kPiece + 1, 2 * kPiece + 7};
  std::mt19937 random(2);
  while (sizes.size() < 24) sizes.push_back(random() % 20'000);
  for (const std::size_t size : sizes) {
    const std::size_t in_file = random() % 9000;
    const std::size_t in_memory = random() % 9000;
    EXPECT_EQ(round_trip(io, zeros(in_memory + size + 5), in_file, in_memory, size).path, path);
  }
  EXPECT_EQ(::lseek(file.get(), 0, SEEK_CUR), 0);
  if (!device) return;
  const M::Buffer shared = device->allocate(999, M::MemoryKind::HostVisible);
  std::ranges::fill(shared.mutable_bytes(), 0);
  EXPECT_EQ(round_trip(io, shared, 5, 7, 901).path, M::IoPath::Direct);
}

TEST_P(Io, TriesCuFileOnCudaMemoryAlone) {
  const M::Buffer neighbour = zeros(300);  // So that the next does not start a block of the pool.
  const M::IoResult result = round_trip(M::Io(), zeros(9000), 4099, 77, 8191);
  EXPECT_EQ(result.path == M::IoPath::CuFile || !result.cufile_failure.empty(),
            GetParam() == "cuda");
  EXPECT_EQ(Testing::contents_of(neighbour), std::string(300, '\0'));
}

TEST_P(Io, RefusesWhatTheFileCannotDoAndStaysUsable) {
  const M::Buffer memory = zeros(9);
  const auto reading = [&](int descriptor, std::uint64_t offset) {
    return [&, descriptor, offset] { io.read(descriptor, offset, memory); };
  };
  const auto writing = [&](int descriptor, std::uint64_t offset) {
    return [&, descriptor, offset] { io.write(descriptor, offset, memory); };
  };
  constexpr std::uint64_t kFar = ~std::uint64_t{0} - 3;
  EXPECT_THAT(reading(file.get(), noise.size() - 8), Raises("E3521", "/noise"));
  EXPECT_THAT(reading(file.get(), kFar), Raises("E3521"));
  EXPECT_THAT(reading(-1, 0), Raises("E3520", "Bad file descriptor"));
  EXPECT_THAT(reading(open("noise", O_WRONLY).get(), 0), Raises("E3520", "Bad file descriptor"));
  EXPECT_THAT(reading(open(".", O_RDONLY).get(), 0), Raises("E3520", "not a regular file"));
  EXPECT_THAT(writing(file.get(), 0), Raises("E3520", "cannot write 9 bytes at offset 0"));
  EXPECT_THAT(writing(open("noise", O_WRONLY).get(), kFar), Raises("E3520", "too large"));
  EXPECT_THAT(writing(open("noise", O_WRONLY | O_APPEND).get(), 0), Raises("E3520", "O_APPEND"));
  EXPECT_THAT([&] { io.read(file.get(), 0, M::Buffer::wrap_read_only({}, nullptr)); },
              Raises("E3512"));
  EXPECT_EQ(Testing::contents_of(memory), std::string(9, '\0'));
  EXPECT_TRUE(Mln::MappedFile(folder / "noise").text() == noise);

  std::filesystem::remove(folder / "noise");
  round_trip(io, memory, noise.size() - 9, 0, 9);
}

M::IoPath documented_example(int source, int target) {
  const auto device = M::DriverRegistry().open("vulkan://");
  const M::Buffer memory = device->allocate(1001, M::MemoryKind::Device);
  const M::Io io;
  const M::IoResult result = io.read(source, 7, memory);  // result.path is M::IoPath::Staged
  io.write(target, 0, memory.slice(1, 999));
  return result.path;
}

class IoOnVulkan : public Io {};
INSTANTIATE_TEST_SUITE_P(Memory, IoOnVulkan, testing::Values("vulkan"));

TEST_P(IoOnVulkan, TheDocumentedExampleCopiesAPart) {
  EXPECT_EQ(documented_example(file.get(), open("part", O_WRONLY | O_CREAT).get()),
            M::IoPath::Staged);
  EXPECT_EQ(Mln::MappedFile(folder / "part").text(), noise.substr(8, 999));
}

}  // namespace
