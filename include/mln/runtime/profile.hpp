#pragma once

// Where a Session's time goes.
//
//   Mln::start_profile(session, {.dispatches = true});
//   session.invoke(input, callback);
//   const Mln::Profile profile = Mln::stop_profile(session);
//   std::ofstream("trace.json") << Mln::trace_json(profile);

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <mln/runtime/runtime.hpp>

namespace Mln {

struct ProfileOptions {
  /// Also times each dispatch of a graph. Those that could overlap then run one after the other.
  /// A graph on a device that cannot time them raises E3250.
  bool dispatches = false;
  /// Later spans are left out of `Profile::spans`, but still count in `Profile::costs`.
  std::size_t max_spans = 1'000'000;
};

struct Profile {
  /// What a stretch of time was spent in, and what its name then is.
  enum class Kind {
    Load,       ///< The artifact's path.
    Call,       ///< The entrypoint.
    Wasm,       ///< The orchestration module.
    Provider,   ///< `module.function`.
    Graph,      ///< Such as `net.forward`.
    Dispatch,   ///< The graph path of its main operation, such as `net.layers.0.up`.
    Callback,   ///< The host's callback, for one emitted value.
    Recording,  ///< Making this profile, or a capture.
    Transfer,   ///< Of a tensor: `to` or `from`, and the device, as in `to vulkan://`.
  };

  struct Span {
    Kind kind;
    std::string name;
    std::int64_t start_ns = 0;  ///< Since `start_profile`.
    std::int64_t duration_ns = 0;
  };

  /// All spans of one kind and name.
  struct Cost {
    Kind kind;
    std::string name;
    std::uint64_t count = 0;
    std::int64_t self_ns = 0;  ///< Without the spans inside them.
  };

  std::vector<Span> spans;  ///< In the order of their starts.
  std::uint64_t dropped_spans = 0;
  std::vector<Cost> costs;  ///< The costliest first.
};

/// Records the loads and calls of `session` from now on. Raises E3252 if it already does, and E3055
/// during a call.
void start_profile(Runtime::Session& session, const ProfileOptions& options = {});

/// Ends the recording. Raises E3252 if there is none, and E3055 during a call.
[[nodiscard]] Profile stop_profile(Runtime::Session& session);

/// In lower case: `wasm`.
[[nodiscard]] std::string_view kind_name(Profile::Kind kind);

/// The spans in the Trace Event format, which Perfetto and `chrome://tracing` open.
[[nodiscard]] std::string trace_json(const Profile& profile);

}  // namespace Mln
