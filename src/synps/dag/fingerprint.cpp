#include "synps/dag/fingerprint.hpp"

#include <sys/stat.h>
#include <xxhash.h>

#include <set>

#include <mln/message.hpp>

#include "base/mapped_file.hpp"

namespace Synps {
namespace {

/// Hashing this much takes a few milliseconds.
constexpr off_t kMaxHashedBytes = 32 << 20;

std::chrono::nanoseconds since_epoch(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

std::string hash_text(std::string_view bytes) {
  XXH128_canonical_t hash;
  XXH128_canonicalFromHash(&hash, XXH3_128bits(bytes.data(), bytes.size()));
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : hash.digest) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

std::string fingerprint(const std::filesystem::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return "absent";
  if (S_ISDIR(status.st_mode)) {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(path)) {
      names.insert(entry.path().filename());
    }
    std::string listing;
    for (const std::string& name : names) listing += name + '/';
    return "folder " + hash_text(listing);
  }
  if (status.st_size <= kMaxHashedBytes) return hash_text(Mln::MappedFile(path).text());
  return Mln::message("{} {} {} {}", status.st_size, status.st_ino,
                      since_epoch(status.st_mtim).count(), since_epoch(status.st_ctim).count());
}

bool changed_since(const std::filesystem::path& path, std::chrono::system_clock::time_point time) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 &&
         since_epoch(status.st_ctim) > time.time_since_epoch();
}

}  // namespace Synps
