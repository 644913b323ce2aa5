#include <mln/error.hpp>

namespace Mln {
namespace {

thread_local ScopedDiagnosticHandler* innermost_handler = nullptr;

}  // namespace

ScopedDiagnosticHandler::ScopedDiagnosticHandler(Handler handler, void* user_data)
    : handler_(handler), user_data_(user_data), outer_(innermost_handler) {
  innermost_handler = this;
}

ScopedDiagnosticHandler::~ScopedDiagnosticHandler() {
  innermost_handler = outer_;
}

void warn(const Diagnostic& warning) {
  const Diagnostic shown = warning.with_severity(Severity::Warning);
  for (const auto* scope = innermost_handler; scope != nullptr; scope = scope->outer_) {
    const DiagnosticAction action = scope->handler_(shown, scope->user_data_);
    if (action == DiagnosticAction::Ignore) return;
    if (action == DiagnosticAction::PromoteToError) raise(warning.with_severity(Severity::Error));
  }
}

}  // namespace Mln
