#include "synps/dag/fingerprint.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <array>
#include <cstdio>
#include <set>
#include <utility>

#include "base/atomic_file.hpp"
#include "base/file_descriptor.hpp"
#include "base/mapped_file.hpp"
#include "base/system_error.hpp"
#include "synps/errors.hpp"
#include "synps/hexadecimal.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Hashing this much takes a few milliseconds.
constexpr off_t kMaxHashedBytes = 32 << 20;

std::chrono::nanoseconds since_epoch(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::string stamp_of(const struct stat& status) {
  std::array<char, 128> text{};
  std::snprintf(text.data(), text.size(), "%ld %lu %ld.%ld %ld.%ld", status.st_size, status.st_ino,
                status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                status.st_ctim.tv_nsec);
  return text.data();
}

/// A file that changed within the last tick of its file system's clock can change again, and keep
/// its stamp.
bool has_settled(const struct stat& status) {
  const std::chrono::nanoseconds tick = status.st_ctim.tv_nsec == 0 ? 2000ms : 20ms;
  return since_epoch(status.st_ctim) + tick < std::chrono::system_clock::now().time_since_epoch();
}

/// Read, not mapped: an editor that shortens a mapped file would end this process.
std::string hash_file(const std::string& path, std::size_t size) {
  const Mln::FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes(size, '\0');
  const ssize_t count = file ? ::read(file.get(), bytes.data(), size) : -1;
  if (count < 0) Mln::raise(kFileSystem, path, Mln::system_error_text());
  return hash_text({bytes.data(), static_cast<std::size_t>(count)});
}

std::string hash_folder(const std::string& path) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(path)) names.insert(entry.path().filename());
  std::string listing;
  for (const std::string& name : names) listing += name + '/';
  return "folder " + hash_text(listing);
}

}  // namespace

std::string hash_text(std::string_view bytes) {
  XXH128_canonical_t hash;
  XXH128_canonicalFromHash(&hash, XXH3_128bits(bytes.data(), bytes.size()));
  return hexadecimal(hash.digest);
}

Fingerprints::Fingerprints(fs::path file) : file_(std::move(file)) {
  if (!fs::exists(file_)) return;
  const Mln::MappedFile saved(file_);
  for (std::string_view text = saved.text(); !text.empty();) {
    const std::string path(take_field(text));
    Known known{std::string(take_field(text)), std::string(take_field(text))};
    if (!known.hash.empty()) known_.emplace(path, std::move(known));
  }
}

std::string Fingerprints::of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::string(kAbsent);
  if (S_ISDIR(status.st_mode)) return hash_folder(path);
  std::string stamp = stamp_of(status);
  if (status.st_size > kMaxHashedBytes || !S_ISREG(status.st_mode)) return stamp;
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = known_.find(path);
        found != known_.end() && found->second.stamp == stamp) {
      found->second.is_used = true;
      return found->second.hash;
    }
  }
  const bool can_be_kept = has_settled(status);
  std::string hash = hash_file(path, status.st_size);
  if (can_be_kept) {
    const std::scoped_lock lock(mutex_);
    known_[path] = {std::move(stamp), hash, true};
    has_news_ = true;
  }
  return hash;
}

void Fingerprints::save() {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(has_news_, false)) return;
  std::string text;
  for (const auto& [path, known] : known_) {
    if (known.is_used) text += path + '\0' + known.stamp + '\0' + known.hash + '\0';
  }
  Mln::write_file(file_, text);
}

bool changed_since(const std::string& path, std::chrono::system_clock::time_point time) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 &&
         since_epoch(status.st_ctim) > time.time_since_epoch();
}

std::string_view take_field(std::string_view& text) {
  const std::size_t end = text.find('\0');
  if (end == std::string_view::npos) return text = {};
  return std::exchange(text, text.substr(end + 1)).substr(0, end);
}

}  // namespace Synps
