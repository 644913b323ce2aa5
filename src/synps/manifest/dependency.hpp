#pragma once

#include <string>

#include "synps/manifest/value.hpp"

namespace Synps {

enum class SourceType { Path, Git, Standard };

/// An entry of `[dependencies]`.
struct Dependency {
  std::string alias;
  Place place;
  SourceType type = SourceType::Standard;
  /// A path or a URL as it is written, or a standard package's name.
  std::string location;
  std::string version;    ///< Only for a standard package.
  std::string reference;  ///< What Git is asked for: the `rev`, `refs/tags/<version>` or `HEAD`.
  Placed<std::string> subdir;  ///< Only for Git; may be empty.
};

[[nodiscard]] Dependency read_dependency(const Value& entry);

}  // namespace Synps
