#include "runtime/state/table.hpp"

#include <mln/error.hpp>

#include "runtime/buffer_data.hpp"

namespace Mln {
namespace {

constexpr Error kStateSize{3092, "the state `{}` has {} bytes, not {}"};
constexpr Error kAmbiguous{3144, "more than one loaded artifact has a state `{}`"};

}  // namespace

Buffer open_state(StateTable& states, std::string_view name, const StateOwner& caller,
                  std::size_t size, const Buffer& value) {
  auto named = states.find(name);
  if (named == states.end()) named = states.try_emplace(std::string(name)).first;
  auto& namesakes = named->second;
  auto found = namesakes.find(caller);
  if (found == namesakes.end()) found = namesakes.find(std::nullopt);
  if (found == namesakes.end() && !caller) {
    if (namesakes.size() > 1) {
      raise(diagnostic(kAmbiguous, name).with_help("load each artifact into its own Session"));
    }
    found = namesakes.begin();
  }
  if (found == namesakes.end()) {
    Buffer state = make_state(std::make_shared<M::StateBuffer>(size), value.shape());
    found = namesakes.emplace(caller, std::move(state)).first;
  }
  Buffer& storage = found->second;
  if (storage.size() != size) {
    raise(diagnostic(kStateSize, name, storage.size(), size)
              .with_help("a state keeps its first size until the Session ends"));
  }
  Detail::BufferAccess::copy(value, storage);
  return share(storage);
}

}  // namespace Mln
