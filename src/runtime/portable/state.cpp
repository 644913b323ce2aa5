#include <mln/runtime/runtime.hpp>

namespace Mln {
namespace {

constexpr Error kOtherSize{3092, "cannot copy between a state of {} bytes and {} bytes"};

}  // namespace

void Runtime::Session::State::expect_size(std::size_t other) const {
  if (other == size()) return;
  raise(diagnostic(kOtherSize, size(), other).with_help("use `data()` to read or write a part"));
}

void Runtime::Session::State::read(Buffer& destination) const {
  expect_size(destination.size());
  Detail::BufferAccess::copy(data_, destination);
}

void Runtime::Session::State::write(const Buffer& source) {
  expect_size(source.size());
  Detail::BufferAccess::copy(source, data_);
}

}  // namespace Mln
