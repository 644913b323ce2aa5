#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "base/system_error.hpp"
#include "synps/errors.hpp"

namespace Synps {

/// A new, hidden folder in `parent`, for work that is then renamed into place. It is deleted with
/// whatever is left in it.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::filesystem::path& parent) {
    std::filesystem::create_directories(parent);
    std::string name = parent / ".synps-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) {
      Mln::raise(kFileSystem, parent, Mln::system_error_text());
    }
    path_ = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace Synps
