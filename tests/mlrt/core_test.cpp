#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include <asyncrt/async_value.hpp>
#include <mlrt/buffer.hpp>
#include <mlrt/tensor.hpp>

#include "support/diagnostics.hpp"

namespace {

using Bytes = std::vector<std::uint8_t>;
using testing::ElementsAre;
using Testing::Raises;

TEST(Buffer, IsAlignedAndZeroedAtAnySize) {
  for (const std::size_t size : {0, 1, 100, 65'535, 65'536, 1'000'001}) {
    const M::Buffer buffer = M::Buffer::zeroed(size);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer.bytes().data()) % M::kBufferAlignment, 0);
    EXPECT_EQ(std::ranges::count(buffer.bytes(), 0), size);
  }
}

TEST(Buffer, CostsOnlyThePagesThatAreWritten) {
  const M::Buffer state = M::Buffer::zeroed(64 << 20);
  state.write(5 << 20, Bytes{1});
  Bytes pages(state.size() / getpagesize());
  ASSERT_EQ(mincore(state.mutable_bytes().data(), state.size(), pages.data()), 0);
  EXPECT_EQ(std::ranges::count(pages, 1), 1);
}

TEST(Buffer, RefusesWhatCannotBeAllocated) {
  EXPECT_THAT([] { return M::Buffer::allocate(SIZE_MAX); }, Raises("E3510"));
  EXPECT_THAT([] { return M::Buffer::zeroed(SIZE_MAX); }, Raises("E3510"));
}

TEST(Buffer, ASliceSharesItsBytesAndChecksItsBounds) {
  const M::Buffer whole = M::Buffer::copy_of(Bytes{1, 2, 3, 4});
  const M::Buffer middle = whole.slice(1, 2);
  middle.write(1, Bytes{9});
  EXPECT_THAT(whole.bytes(), ElementsAre(1, 2, 9, 4));
  EXPECT_THAT([&] { middle.write(1, Bytes{0, 0}); }, Raises("E3511"));
  EXPECT_THAT([&] { return whole.slice(2, SIZE_MAX); }, Raises("E3511"));
}

TEST(Buffer, WrappedMemoryStaysAliveAndReadOnly) {
  auto owner = std::make_shared<Bytes>(Bytes{1, 2, 3});
  const std::weak_ptr watcher = owner;
  M::Buffer tail = M::Buffer::wrap_read_only(*owner, owner).slice(1, 2);
  owner.reset();
  EXPECT_THAT(tail.bytes(), ElementsAre(2, 3));
  EXPECT_THAT([&] { tail.write(0, Bytes{0}); }, Raises("E3512"));
  EXPECT_THAT([&] { return tail.mutable_bytes(); }, Raises("E3512"));
  tail = {};
  EXPECT_TRUE(watcher.expired());
}

TEST(Buffer, DeviceMemoryIsReachedOnlyByCopies) {
  struct FakeMemory : M::DeviceMemory {
    void read(std::size_t offset, std::span<std::uint8_t> destination) const override {
      std::copy_n(&contents[offset], destination.size(), destination.begin());
    }
    void write(std::size_t offset, std::span<const std::uint8_t> source) override {
      std::ranges::copy(source, &contents[offset]);
    }
    Bytes contents = Bytes(4);
  };
  const M::Buffer whole = M::Buffer::on_device(std::make_shared<FakeMemory>(), 4);
  whole.slice(1, 3).write(1, Bytes{7, 8});
  Bytes copy(3);
  whole.slice(1, 3).read(0, copy);
  EXPECT_THAT(copy, ElementsAre(0, 7, 8));
  EXPECT_THAT([&] { return whole.bytes(); }, Raises("E3513"));
}

TEST(Tensor, NeedsExactlyItsBytes) {
  const M::Buffer buffer = M::Buffer::zeroed(24);
  EXPECT_THAT(M::Tensor(buffer, Mln::DType::Int4, {47}).shape(), ElementsAre(47));
  EXPECT_THAT([&] { M::Tensor(buffer, Mln::DType::Float32, {2, 4}); },
              Raises("E3514", "24 bytes are not a tensor of type f32 and shape [2, 4]"));
  EXPECT_THAT([&] { M::Tensor(buffer, Mln::DType::Float32, {-2, -3}); }, Raises("E3514"));
}

/// `numpy.arange(12, dtype=uint8).reshape(3, 2, 2)`, and what tells when its bytes are gone.
std::pair<M::Tensor, std::weak_ptr<Bytes>> watched_tensor() {
  const auto bytes = std::make_shared<Bytes>(Bytes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  return {M::Tensor(M::Buffer::wrap(*bytes, bytes), Mln::DType::UInt8, {3, 2, 2}), bytes};
}

TEST(Tensor, ViewsShareTheBytes) {
  const M::Tensor whole = watched_tensor().first;
  EXPECT_THAT(whole.slice(1, 3).shape(), ElementsAre(2, 2, 2));
  EXPECT_THAT(whole.slice(1, 3).buffer().bytes(), ElementsAre(4, 5, 6, 7, 8, 9, 10, 11));
  EXPECT_THAT(whole.slice(3, 3).shape(), ElementsAre(0, 2, 2));
  EXPECT_THAT(whole.row(2).row(0).shape(), ElementsAre(2));
  EXPECT_THAT(whole.row(2).row(0).row(1).shape(), ElementsAre());
  whole.reshape({4, 3}).row(3).buffer().write(0, Bytes{99});
  EXPECT_THAT(whole.row(2).row(0).buffer().bytes(), ElementsAre(8, 99));
  const M::Tensor wide(whole.buffer(), Mln::DType::Int16, {3, 2});
  EXPECT_THAT(wide.row(1).buffer().bytes(), ElementsAre(4, 5, 6, 7));
}

TEST(Tensor, RefusesViewsThatItLacks) {
  const M::Tensor whole = watched_tensor().first;
  EXPECT_THAT([&] { return whole.slice(1, 4); }, Raises("E3515", "[3, 2, 2] has no rows [1, 4)"));
  EXPECT_THAT([&] { return whole.slice(2, 1); }, Raises("E3515"));
  EXPECT_THAT([&] { return whole.slice(-1, 1); }, Raises("E3515"));
  EXPECT_THAT([&] { return whole.row(INT64_MAX); }, Raises("E3515"));
  EXPECT_THAT([&] { return whole.row(0).row(0).row(0).row(0); }, Raises("E3515"));
  EXPECT_THAT([&] { return whole.reshape({5, 2}); }, Raises("E3515", "[3, 2, 2] to [5, 2]"));
  EXPECT_THAT([&] { return whole.reshape({-3, -4}); }, Raises("E3515"));
}

TEST(Tensor, AViewOfFourBitsNeverSharesAByteWithAnotherRow) {
  const M::Tensor nibbles(M::Buffer::copy_of(Bytes{1, 2, 3, 4, 5}), Mln::DType::Int4, {3, 3});
  EXPECT_THAT(nibbles.slice(0, 2).buffer().bytes(), ElementsAre(1, 2, 3));
  EXPECT_THAT(nibbles.row(2).buffer().bytes(), ElementsAre(4, 5));
  EXPECT_THAT([&] { return nibbles.row(0); }, Raises("E3515", "share a byte"));
  EXPECT_THAT([&] { return nibbles.slice(1, 3); }, Raises("E3515", "share a byte"));
  EXPECT_THAT([&] { return nibbles.reshape({10}); }, Raises("E3515"));
}

TEST(Tensor, AViewLivesAsLongAsTheTaskThatHasIt) {
  std::weak_ptr<Bytes> watcher;
  {
    M::ThreadPool pool(2);
    std::promise<void> go;
    const auto last = [&] {
      const auto [whole, bytes] = watched_tensor();
      watcher = bytes;
      return M::async(pool, [view = whole.row(1), start = go.get_future().share()] {
        start.wait();
        return view.buffer().bytes().back();
      });
    }();
    EXPECT_FALSE(watcher.expired());
    go.set_value();
    EXPECT_EQ(last.get(), 7);
  }
  EXPECT_TRUE(watcher.expired());
}

TEST(Tensor, IsKeptUntilOtherWorkEndsInAnyWay) {
  using Work = std::optional<M::Promise<int>>;
  for (void (*end)(Work&) : {+[](Work& work) { work->set(1); },
                             +[](Work& work) { work->fail(Mln::diagnostic(M::kCancelled)); },
                             +[](Work& work) { work.reset(); }}) {
    Work work(std::in_place);
    std::weak_ptr<Bytes> watcher;
    {
      const auto [whole, bytes] = watched_tensor();
      watcher = bytes;
      whole.row(1).keep_alive_until(work->value());
    }
    EXPECT_FALSE(watcher.expired());
    end(work);
    EXPECT_TRUE(watcher.expired());
  }
}

}  // namespace
