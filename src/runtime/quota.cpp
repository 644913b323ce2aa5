#include "runtime/quota.hpp"

#include <mln/error.hpp>
#include <mlrt/state_context.hpp>

#include "base/checked.hpp"

namespace Mln {
namespace {

constexpr Error kNoRoom{
    3208, "{} more bytes would pass the Session's limit of {}: Buffers hold {}, and states {}"};
constexpr Error kTooManyStates{3208, "the artifacts have made {} states, which is the limit"};
constexpr Error kLongName{3208, "the name of a state has {} bytes, and the limit is {}"};

constexpr std::size_t kMaxStates = 65'536;
constexpr std::size_t kMaxNameBytes = 1024;

}  // namespace

void Quota::check_buffer(std::uint64_t size) const {
  if (size == 0 || in_bounds(buffer_bytes_ + state_bytes_, size, limit_)) return;
  raise(diagnostic(kNoRoom, size, limit_, buffer_bytes_, state_bytes_)
            .with_help("let go of Buffers, or raise `runtime.buffer_memory` in `myelin.toml`"));
}

void Quota::check_state(std::string_view name, std::uint64_t size) const {
  if (name.size() > kMaxNameBytes) {
    raise(diagnostic(kLongName, name.size(), kMaxNameBytes).with_help("use a shorter name"));
  }
  if (states_ >= kMaxStates) {
    raise(diagnostic(kTooManyStates, kMaxStates).with_help("keep many values in one state"));
  }
  check_buffer(size);
}

void Quota::add_state(std::uint64_t size) noexcept {
  state_bytes_ += size;
  ++states_;
}

void Quota::count_anew(const M::StateContext& states) noexcept {
  state_bytes_ = states_ = 0;
  for (const auto& [name, namesakes] : states.states()) {
    for (const auto& [owner, state] : namesakes) {
      if (!owner.empty()) add_state(state.bytes->size());
    }
  }
}

}  // namespace Mln
