#pragma once

// A Session's handle, and what every C function on it does around its call.

#include <memory>
#include <mutex>
#include <utility>

#include <mln/runtime/runtime.hpp>

#include "runtime/c/boundary.hpp"

namespace Mln::C {

using Session = Runtime::Session;

struct WarningCallback {
  mln_diagnostic_callback_t function = nullptr;
  void* user = nullptr;
};

}  // namespace Mln::C

struct mln_session_t {
  /// A call holds it too, so its callback may destroy the handle.
  std::shared_ptr<Mln::C::Session> session;
  std::mutex mutex{};
  Mln::C::WarningCallback warnings{};
};

namespace Mln::C {

/// While it lives, a Session's callback sees this thread's warnings, except for those of a call
/// that is made meanwhile, from a callback: they belong to that call's Session.
class WarningScope {
 public:
  explicit WarningScope(WarningCallback callback) : callback_(callback) {}
  WarningScope(const WarningScope&) = delete;
  WarningScope& operator=(const WarningScope&) = delete;
  ~WarningScope() { innermost_ = outer_; }

  /// What the callback returned in place of an action, or 0. An exception would not cross a
  /// provider whole.
  [[nodiscard]] int stopped_with() const { return stopped_with_; }

 private:
  static DiagnosticAction show(const Diagnostic& warning, void* scope) {
    auto& self = *static_cast<WarningScope*>(scope);
    const auto [function, user] = self.callback_;
    if (function == nullptr || innermost_ != &self) return DiagnosticAction::Continue;
    const mln_diagnostic_t view = view_of(warning);
    switch (const mln_diagnostic_action_t action = function(&view, user)) {
      case MLN_DIAGNOSTIC_CONTINUE:
        return DiagnosticAction::Continue;
      case MLN_DIAGNOSTIC_IGNORE:
        return DiagnosticAction::Ignore;
      case MLN_DIAGNOSTIC_PROMOTE_TO_ERROR:
        return DiagnosticAction::PromoteToError;
      default:
        self.stopped_with_ = action;
        return DiagnosticAction::PromoteToError;
    }
  }

  static inline thread_local const WarningScope* innermost_ = nullptr;
  WarningCallback callback_;
  int stopped_with_ = 0;
  const WarningScope* outer_ = std::exchange(innermost_, this);
  ScopedDiagnosticHandler handler_{show, this};
};

/// Runs `body(session)` under the Session's diagnostic callback.
template <typename Body>
void with_session(mln_session_t* handle, const Body& body) {
  const std::shared_ptr<Session> session = required(handle, "session")->session;
  WarningScope warnings([&] {
    const std::scoped_lock lock(handle->mutex);
    return handle->warnings;
  }());
  try {
    body(*session);
  } catch (const Diagnostic&) {
    if (warnings.stopped_with() != 0) stop_for_callback(warnings.stopped_with());
    throw;
  }
}

template <typename Body>
mln_status_t session_call(const char* function, mln_session_t* handle, const Body& body) {
  return guarded(function, [&] { with_session(handle, body); });
}

/// For a call whose result is the Buffer that `body(session)` returns.
template <typename Body>
mln_status_t session_call(const char* function, mln_session_t* handle, mln_buffer_t** out,
                          const Body& body) {
  return guarded(function, [&] {
    auto& result = out_parameter(out);
    with_session(handle, [&](Session& session) { result = new_handle(body(session)); });
  });
}

}  // namespace Mln::C
