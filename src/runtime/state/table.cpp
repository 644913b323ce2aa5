#include "runtime/state/table.hpp"

#include <mln/error.hpp>

#include "runtime/buffer_data.hpp"

namespace Mln {
namespace {

constexpr Error kStateSize{3092, "{}"};
constexpr Error kAmbiguous{3144, "more than one loaded artifact has a state `{}`"};

}  // namespace

Buffer open_state(M::StateContext& states, std::string_view name, std::string_view owner,
                  std::size_t size, const Buffer& value) try {
  const auto& [bytes, shape] = states.open(name, size, owner, value.shape());
  Buffer state = make_state(bytes, shape);
  Detail::BufferAccess::copy(value, state);
  return state;
} catch (const Diagnostic& failure) {
  if (failure.number() == M::StateContext::kOtherSize) {
    raise(diagnostic(kStateSize, failure.message())
              .with_help("a state keeps its first size until the Session ends"));
  }
  if (failure.number() != M::StateContext::kAmbiguous) throw;
  raise(diagnostic(kAmbiguous, name).with_help("load each artifact into its own Session"));
}

}  // namespace Mln
