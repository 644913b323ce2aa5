#include "runtime/artifact_cache.hpp"

#include <sys/stat.h>

#include <filesystem>
#include <utility>

namespace Mln {
namespace {

/// The coarsest clock of a file system. Within one tick, a second change leaves no trace.
constexpr std::time_t kTickSeconds = 2;

std::string name_of(const std::string& path) {
  std::error_code no_name;  // A file in memory has no canonical name.
  const std::string name = std::filesystem::canonical(path, no_name);
  return no_name ? path : name;
}

}  // namespace

std::shared_ptr<Artifact> ArtifactCache::load(const std::string& path) {
  if (!configuration_.trusted_keys.empty()) return load_trusted(path);
  const Inode inode = stamp_of(path).inode;
  Package::File file = Package::File::open(path);
  const std::scoped_lock lock(mutex_);
  return admit(std::move(file), inode).artifact;
}

std::shared_ptr<Artifact> ArtifactCache::load_trusted(const std::string& path) {
  // Held during the check, or Sessions that start together would each make a copy.
  const std::scoped_lock lock(mutex_);
  // The stamp only spares each new Session from hashing the weights. If it misses a change, what
  // runs is still the artifact that was checked.
  const std::time_t now = std::time(nullptr);
  const Stamp stamp = stamp_of(path);
  const auto known = entries_.find(name_of(path));
  if (known != entries_.end() && known->second.checked == stamp) return known->second.artifact;

  const Package::File::Storage storage = configuration_.trusted_storage;
  // A sealed copy with the same digest is as good as a new one.
  const Inode inode = storage == Package::File::Storage::InPlace ? stamp.inode : Inode{};
  Entry& entry =
      admit(Package::File::open_trusted(path, configuration_.trusted_keys, storage), inode);
  const bool has_settled = stamp != Stamp{} && stamp.changed_seconds + kTickSeconds < now;
  entry.checked = has_settled ? std::optional(stamp) : std::nullopt;
  return entry.artifact;
}

ArtifactCache::Stamp ArtifactCache::stamp_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return {};
  return {{status.st_dev, status.st_ino},
          status.st_size,
          status.st_ctim.tv_sec,
          status.st_ctim.tv_nsec};
}

ArtifactCache::Entry& ArtifactCache::admit(Package::File file, const Inode& inode) {
  Entry& entry = entries_[name_of(file.path())];
  // The digest alone would keep a file with damaged weights after a whole one has replaced it.
  if (entry.artifact && entry.artifact->file().digest() == file.digest() && entry.inode == inode) {
    return entry;
  }
  // First, or the new providers would bind to the old bundled libraries, by their SONAMEs.
  entry = {};
  entry = {std::make_shared<Artifact>(std::move(file), configuration_, devices_), inode};
  return entry;
}

}  // namespace Mln
