#pragma once

#include <string>

#include <mln/package.hpp>

#include "artifact/layout.hpp"
#include "artifact/signature.hpp"

namespace Mln::Package {

/// Reads an artifact in two steps, so that a stranger's can be refused before any of it is parsed.
/// Its diagnostics name no place.
class FileReader {
 public:
  enum class Weights { Unchecked, Checked };

  /// Checks the layout and any signature, without touching the mapping of `whole`.
  explicit FileReader(Payload whole);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Identity& identity() const { return identity_; }

  /// Checks the rest against the layout.
  [[nodiscard]] File read(const std::string& path, Weights weights) const;

 private:
  Payload whole_;
  Layout layout_;
  Identity identity_;
};

/// Maps the file at `path` and returns `use` of it. A failure gets `path` as its place.
template <typename Use>
auto with_artifact(const std::string& path, const Use& use) {
  // A GPU reads its weights later, when `path` may lead to another file.
  const Payload whole = Payload::file(path, /*stays_open=*/true);
  try {
    return use(whole);
  } catch (const Diagnostic& failure) {
    raise(failure.with_location(path));
  }
}

}  // namespace Mln::Package
