#pragma once

#include <optional>

#include <mln/sdk/source.hpp>

namespace Mln::Sdk {

class Operations;

/// While it lives, operators and free functions on this thread add to `operations`.
///
/// The Compiler opens one around `graph`, a codec's `decode` and a hook, and `Modules::forward`
/// around a child's `forward`.
class Scope {
 public:
  /// With `caller`, errors name that line instead of the line of each operation. It is for a
  /// library's building blocks, whose users cannot act on a line inside them.
  explicit Scope(Operations& operations, std::optional<Source> caller = std::nullopt);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

  /// Those of the innermost scope; null if there is none.
  [[nodiscard]] static Operations* operations();
  /// The line to report for an operation that is written at `own`.
  [[nodiscard]] static Source line_for(Source own);

 private:
  Operations* operations_;
  std::optional<Source> caller_;
  const Scope* outer_;
};

}  // namespace Mln::Sdk
