// IO's calls of cuFile, against a fake.

#include <dlfcn.h>

#include <thread>

#include "io/fake_cufile.hpp"
#include "io/fixture.hpp"

namespace {

using testing::HasSubstr;
using Testing::HiddenMemory;

constexpr std::size_t kBytes = 2'500'001;

class CuFile : public Testing::IoTest {
 protected:
  CuFile() : IoTest(kBytes + 8192) { std::construct_at(&fake); }
  ~CuFile() override { EXPECT_EQ(fake.handles, 0); }

  void SetUp() override {
    if (!open("noise", O_RDONLY | O_DIRECT)) GTEST_SKIP() << "needs a folder with O_DIRECT";
  }

  M::IoResult trip(const M::Io& io, bool is_cuda = true) {
    return round_trip(io, HiddenMemory::allocate(kBytes + 99, is_cuda), 4097, 13, kBytes);
  }

  void expect_staging(const M::Io& io, const std::string& reason) {
    const M::IoResult result = trip(io);
    EXPECT_EQ(result.path, M::IoPath::Staged);
    EXPECT_THAT(result.cufile_failure, HasSubstr(reason));
  }

  Testing::FakeCuFile& fake =
      *static_cast<Testing::FakeCuFile*>(::dlsym(::dlopen(FAKE_CUFILE, RTLD_NOW), "fake_cufile"));
};

TEST_F(CuFile, MovesCudaMemoryAndOpensItsDriverOnce) {
  fake.open_code = 5026;  // The host has opened it already.
  const M::Io io(FAKE_CUFILE);
  {
    std::vector<std::jthread> threads(3);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        EXPECT_EQ(io.read(file.get(), 1, HiddenMemory::allocate(9, true)).path, M::IoPath::CuFile);
      });
    }
  }
  const M::IoResult result = trip(io);
  EXPECT_EQ(result.path, M::IoPath::CuFile);
  EXPECT_EQ(result.cufile_failure, "");
  EXPECT_EQ(fake.opens, 1);
}

TEST_F(CuFile, StaysClosedForOtherMemoryOrWhenTurnedOff) {
  for (const M::IoResult& result : {trip(M::Io(FAKE_CUFILE), false), trip(M::Io(""))}) {
    EXPECT_EQ(result.path, M::IoPath::Staged);
    EXPECT_EQ(result.cufile_failure, "");
  }
  EXPECT_EQ(fake.opens, 0);
}

TEST_F(CuFile, EachFailureFallsBackToStagingAndSaysWhy) {
  expect_staging(M::Io(folder / "absent.so"), "absent.so");
  expect_staging(M::Io("libm.so.6"), "cuFileDriverOpen");
  fake.open_code = 5001;
  expect_staging(M::Io(FAKE_CUFILE), "`cuFileDriverOpen` failed with cuFile's error 5001");
  EXPECT_EQ(fake.opens, 1);

  fake.open_code = 0;
  const M::Io io(FAKE_CUFILE);
  fake.register_code = 5008;
  expect_staging(io, "`cuFileHandleRegister` failed with cuFile's error 5008");
  fake.register_code = 0;
  const std::pair<ssize_t, const char*> failures[] = {
      {-1, "Input/output error"}, {-5011, "error 5011"}, {0, "stopped after 1000003 bytes"}};
  for (const auto& [failure, reason] : failures) {
    fake.failure = failure;
    fake.transfers_before_failure = 1;
    expect_staging(io, reason);
  }
}

TEST_F(CuFile, NeverWritesThroughAReadOnlyDescriptor) {
  const M::Buffer memory = HiddenMemory::allocate(9, true);
  EXPECT_THAT([&] { M::Io(FAKE_CUFILE).write(file.get(), 0, memory); }, Testing::Raises("E3520"));
  EXPECT_TRUE(Mln::MappedFile(folder / "noise").text() == noise);
}

}  // namespace
