#pragma once

#include <new>
#include <optional>

#include <mln/error.hpp>

namespace M {

/// Keeps a failure for another thread. That cannot fail itself, or somebody would wait for ever.
class FirstFailure {
 public:
  explicit operator bool() const { return has_failed_; }

  /// Each does nothing if one is kept already.
  void keep(const Mln::Diagnostic& failure) noexcept {
    if (has_failed_) return;
    has_failed_ = true;
    try {
      diagnostic_ = failure;
    } catch (const std::bad_alloc&) {
      diagnostic_.reset();
    }
  }
  void keep_out_of_memory() noexcept { has_failed_ = true; }

  /// Null if memory ran out.
  [[nodiscard]] const Mln::Diagnostic* diagnostic() const {
    return diagnostic_ ? &*diagnostic_ : nullptr;
  }

  [[noreturn]] void raise() const {
    if (!diagnostic_) throw std::bad_alloc();
    Mln::raise(*diagnostic_);
  }

 private:
  bool has_failed_ = false;
  std::optional<Mln::Diagnostic> diagnostic_;
};

}  // namespace M
