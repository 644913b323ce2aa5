#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mlrt/state_buffer.hpp>

namespace M {

/// The named states of one line of execution, such as a conversation, which last from call to call.
/// Contexts share nothing, so one program can serve many. One thread may use a context at a time.
///
/// Several programs can share a context. Each is an owner, with a name of its choosing, and sees
/// its own states and the host's. The host is the empty owner, and sees all.
class StateContext {
 public:
  struct State {
    /// Whoever holds it keeps it alive, also after the context has ended.
    std::shared_ptr<StateBuffer> bytes;
    /// As its maker gave it; may be empty.
    std::vector<std::int64_t> shape;
  };
  using ByOwner = std::map<std::string, State, std::less<>>;
  using ByName = std::map<std::string, ByOwner, std::less<>>;

  static constexpr std::uint32_t kOtherSize = 3516;
  static constexpr std::uint32_t kAmbiguous = 3517;

  StateContext() = default;
  explicit StateContext(ByName states) : states_(std::move(states)) {}
  StateContext(StateContext&&) = default;
  StateContext& operator=(StateContext&&) = default;

  /// The state that `owner` knows as `name`. If there is none, it is made of zeros, with `shape`.
  ///
  /// Throws Diagnostic E3516 if it has another size, and E3517 if the host could mean several.
  const State& open(std::string_view name, std::size_t size, std::string_view owner = {},
                    std::span<const std::int64_t> shape = {});

  /// The state that `owner` itself made, or null.
  [[nodiscard]] const State* find(std::string_view name, std::string_view owner = {}) const;

  [[nodiscard]] const ByName& states() const { return states_; }

 private:
  [[nodiscard]] const State* find_visible(std::string_view name, std::string_view owner) const;

  ByName states_;
};

}  // namespace M
