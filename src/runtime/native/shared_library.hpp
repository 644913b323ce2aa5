#pragma once

#include <memory>
#include <string_view>

#include <mln/package.hpp>

#include "base/memory_file.hpp"

namespace Mln {

/// A copy of a shared library, loaded from memory, with globals of its own. Libraries that are
/// loaded later find it by its SONAME.
class SharedLibrary {
 public:
  /// Throws Diagnostic E3800, which calls the library `name`.
  SharedLibrary(std::string_view name, const Package::Payload& code);

  /// Null if there is none.
  [[nodiscard]] void* symbol(const char* name) const;

 private:
  struct Close {
    void operator()(void* library) const;
  };
  using Library = std::unique_ptr<void, Close>;

  MemoryFile file_;
  Library library_;
};

}  // namespace Mln
