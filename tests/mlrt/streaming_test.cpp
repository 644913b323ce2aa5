// Which pages of a Mapping the CPU driver lets go.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <random>

#include <gmock/gmock.h>

#include <mlrt/driver.hpp>
#include <mlrt/mapping.hpp>

#include "base/atomic_file.hpp"
#include "base/mapped_file.hpp"
#include "support/temporary_folder.hpp"

namespace {

/// More than two windows.
constexpr std::size_t kHalfBytes = std::size_t{20} << 20;

std::size_t pages_in_memory(const M::Buffer& buffer) {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  const Mln::FileDescriptor table(::open("/proc/self/pagemap", O_RDONLY));
  std::vector<std::uint64_t> entries(buffer.size() / page);
  const auto first = reinterpret_cast<std::uintptr_t>(buffer.bytes().data()) / page;
  EXPECT_EQ(::pread(table.get(), entries.data(), 8 * entries.size(), 8 * first),
            8 * entries.size());
  return std::ranges::count_if(entries, [](std::uint64_t entry) { return entry >> 63 != 0; });
}

class Streaming : public testing::TestWithParam<std::string> {
 protected:
  Streaming() {
    std::string block(4099, '\0');
    std::ranges::generate(block, std::mt19937(1));
    while (contents.size() < 2 * kHalfBytes) contents += block;
    Mln::write_file(folder / "weights", contents);
    const auto file = std::make_shared<Mln::MappedFile>(folder / "weights", true);
    const auto half = [&](std::size_t offset, bool is_streamed) {
      return M::Buffer::mapped({file->bytes().subspan(offset, kHalfBytes), file->descriptor(),
                                offset, is_streamed, file});
    };
    resident = half(0, false);
    streamed = half(kHalfBytes, true);
  }

  void run(const std::vector<M::BufferRange>& table, std::vector<M::DispatchTime>* times) {
    const auto timeline = device->create_timeline();
    const M::TimePoint done{timeline.get(), 1};
    device->create_queue()->submit({{}, commands.get(), table, {&done, 1}, nullptr, times});
    timeline->wait(1);
  }

  Testing::TemporaryFolder folder;
  std::string contents;
  M::Buffer resident;
  M::Buffer streamed;
  std::shared_ptr<M::Device> device = M::DriverRegistry().open(GetParam());
  std::unique_ptr<M::CommandBuffer> commands = device->create_command_buffer();
};

INSTANTIATE_TEST_SUITE_P(Cpu, Streaming, testing::Values("local-sync://", "local-task://"));

TEST_P(Streaming, OnlyStreamedPagesGoAndEveryTileRuns) {
  const M::Buffer target = M::Buffer::allocate(2 * kHalfBytes);
  constexpr std::size_t kCut = kHalfBytes / 2 + 3;
  commands->copy({&resident}, {&target, 0, kHalfBytes});
  commands->barrier();
  commands->copy({.length = kCut, .slot = 0}, {&target, kHalfBytes, kCut});
  commands->barrier();
  commands->copy({&streamed, kCut}, {&target, kHalfBytes + kCut});
  commands->finish();
  std::vector<M::DispatchTime> times;
  for (auto* wanted : {&times, decltype(&times){}}) {
    std::ranges::fill(target.mutable_bytes(), 0);
    run({{&streamed}}, wanted);
    EXPECT_EQ(std::memcmp(target.bytes().data(), contents.data(), target.size()), 0);
    EXPECT_EQ(pages_in_memory(resident), kHalfBytes / ::sysconf(_SC_PAGESIZE));
    EXPECT_EQ(pages_in_memory(streamed), 0);
  }
}

TEST_P(Streaming, PagesAlsoGoWhenTheWorkFails) {
  const M::Buffer target = M::Buffer::allocate(64);
  commands->copy({&streamed, 0, 64}, {&target});
  commands->barrier();
  commands->copy({&streamed, 0, 63}, {&target});
  commands->finish();
  EXPECT_THROW(run({}, nullptr), Mln::Diagnostic);
  EXPECT_EQ(pages_in_memory(streamed), 0);
}

}  // namespace
