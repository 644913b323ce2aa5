#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include <mln/message.hpp>

namespace Mln {

enum class Severity { Warning, Error };

/// One kind of failure: its code, and a text whose `{}` are filled in when it is raised.
struct Error {
  constexpr Error(std::uint32_t error_code, std::string_view error_text)
      : Error("mln", error_code, error_text) {}
  constexpr Error(std::string_view error_domain, std::uint32_t error_code,
                  std::string_view error_text)
      : domain(error_domain), code(error_code), text(error_text) {}

  std::string_view domain;
  std::uint32_t code;
  std::string_view text;
};

/// What every layer throws: the cause, and where known the place and the fix.
///
/// `what()` is the whole report, as the commands print it.
class Diagnostic : public std::runtime_error {
 public:
  Diagnostic(std::string domain, std::uint32_t number, std::string message,
             std::string location = {}, std::string help = {}, Severity severity = Severity::Error);

  [[nodiscard]] const std::string& domain() const noexcept { return domain_; }
  /// Such as `E3141`.
  [[nodiscard]] const std::string& code() const noexcept { return code_; }
  /// Such as 3141.
  [[nodiscard]] std::uint32_t number() const noexcept { return number_; }
  [[nodiscard]] const std::string& message() const noexcept { return message_; }
  /// A file, a manifest key or a graph path; may be empty.
  [[nodiscard]] const std::string& location() const noexcept { return location_; }
  /// What the user can do about it; may be empty.
  [[nodiscard]] const std::string& help() const noexcept { return help_; }
  [[nodiscard]] Severity severity() const noexcept { return severity_; }

  [[nodiscard]] Diagnostic with_location(std::string location) const;
  [[nodiscard]] Diagnostic with_help(std::string help) const;
  [[nodiscard]] Diagnostic with_severity(Severity severity) const;

 private:
  std::string domain_;
  std::uint32_t number_;
  std::string code_;
  std::string message_;
  std::string location_;
  std::string help_;
  Severity severity_;
};

/// Fills in `error`, for a caller that adds a place or a fix before raising it.
template <typename... Args>
[[nodiscard]] Diagnostic diagnostic(const Error& error, const Args&... arguments) {
  return {std::string(error.domain), error.code, Mln::message(error.text, arguments...)};
}

/// Throws `failure`. Wasm has no exceptions: there it fails the invocation, and the host throws.
[[noreturn]] void raise(const Diagnostic& failure);

template <typename... Args>
[[noreturn]] void raise(const Error& error, const Args&... arguments) {
  Mln::raise(Mln::diagnostic(error, arguments...));
}

/// Shows `warning` to this thread's handlers, and raises it if one of them says so. With no
/// handler it is dropped: a library does not print in its host.
void warn(const Diagnostic& warning);

template <typename... Args>
void warn(const Error& error, const Args&... arguments) {
  Mln::warn(Mln::diagnostic(error, arguments...));
}

enum class DiagnosticAction {
  Continue,        ///< Pass the warning to the enclosing handler, if any.
  Ignore,          ///< Drop it.
  PromoteToError,  ///< Raise it.
};

/// While it lives, `handler` sees each warning of the thread that made it, innermost scope first.
class ScopedDiagnosticHandler {
 public:
  using Handler = DiagnosticAction (*)(const Diagnostic&, void* user_data);

  explicit ScopedDiagnosticHandler(Handler handler, void* user_data = nullptr);
  ~ScopedDiagnosticHandler();
  ScopedDiagnosticHandler(const ScopedDiagnosticHandler&) = delete;
  ScopedDiagnosticHandler& operator=(const ScopedDiagnosticHandler&) = delete;

 private:
  friend void warn(const Diagnostic& warning);

  Handler handler_;
  void* user_data_;
  ScopedDiagnosticHandler* outer_;
};

}  // namespace Mln
