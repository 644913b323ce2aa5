#include <mlrt/state_context.hpp>

#include <mln/error.hpp>

namespace M {
namespace {

constexpr Mln::Error kStateSize{StateContext::kOtherSize, "the state `{}` has {} bytes, not {}"};
constexpr Mln::Error kSeveralOwners{StateContext::kAmbiguous,
                                    "more than one owner has a state `{}`"};

}  // namespace

const StateContext::State& StateContext::open(std::string_view name, std::size_t size,
                                              std::string_view owner,
                                              std::span<const std::int64_t> shape) {
  const State* found = find_visible(name, owner);
  if (found == nullptr) {
    State state{std::make_shared<StateBuffer>(size), {shape.begin(), shape.end()}};
    return states_[std::string(name)].emplace(owner, std::move(state)).first->second;
  }
  if (found->bytes->size() != size) {
    Mln::raise(Mln::diagnostic(kStateSize, name, found->bytes->size(), size)
                   .with_help("a state keeps its first size"));
  }
  return *found;
}

const StateContext::State* StateContext::find(std::string_view name, std::string_view owner) const {
  const auto named = states_.find(name);
  if (named == states_.end()) return nullptr;
  const auto found = named->second.find(owner);
  return found == named->second.end() ? nullptr : &found->second;
}

const StateContext::State* StateContext::find_visible(std::string_view name,
                                                      std::string_view owner) const {
  if (const State* own = find(name, owner)) return own;
  if (!owner.empty()) return find(name);
  const auto named = states_.find(name);
  if (named == states_.end() || named->second.empty()) return nullptr;
  if (named->second.size() > 1) {
    Mln::raise(Mln::diagnostic(kSeveralOwners, name).with_help("name the owner"));
  }
  return &named->second.begin()->second;
}

}  // namespace M
