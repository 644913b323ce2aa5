#pragma once

#include <array>
#include <cstdint>
#include <ctime>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "runtime/artifact.hpp"
#include "runtime/configuration.hpp"

namespace Mln {

/// The artifacts that a Runtime has loaded. It is the only way from a path to code that runs, and
/// so where `trusted_keys` is enforced. Any thread may use it.
class ArtifactCache {
 public:
  /// The arguments must outlive this object.
  ArtifactCache(const Configuration& configuration, Devices& devices)
      : configuration_(configuration), devices_(devices) {}

  /// The artifact that is at `path` now. It stays loaded until the Runtime ends, or until the file
  /// is replaced and no Session uses the old one.
  [[nodiscard]] std::shared_ptr<Artifact> load(const std::string& path);

 private:
  /// A device, and a file's number on it.
  using Inode = std::array<std::uint64_t, 2>;

  /// Changes when a file does. All zero if there is no file.
  struct Stamp {
    Inode inode{};
    std::int64_t size = 0;
    std::time_t changed_seconds = 0;
    std::int64_t changed_nanoseconds = 0;

    bool operator==(const Stamp&) const = default;
  };

  struct Entry {
    std::shared_ptr<Artifact> artifact;
    Inode inode{};                   ///< Of the file that it maps.
    std::optional<Stamp> checked{};  ///< Of the file whose signature was last checked.
  };

  [[nodiscard]] static Stamp stamp_of(const std::string& path);
  [[nodiscard]] std::shared_ptr<Artifact> load_trusted(const std::string& path);
  Entry& admit(Package::File file, const Inode& inode);

  const Configuration& configuration_;
  Devices& devices_;
  // A warning handler that runs during a load may load too.
  std::recursive_mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace Mln
