#pragma once

#include <chrono>
#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace Synps {

/// 32 hexadecimal digits.
[[nodiscard]] std::string hash_text(std::string_view bytes);

/// Tells whether files have changed. It reads a file again only if its size, inode or times have,
/// and keeps what it knows between builds. Any number of threads may call at once.
class Fingerprints {
 public:
  static constexpr std::string_view kAbsent = "absent";

  explicit Fingerprints(std::filesystem::path file);

  /// Changes when `path` does. It is the hash of a file's bytes, so that a step which writes the
  /// same output again starts no others. For a file as large as a checkpoint it is the size, inode
  /// and times instead, and for a folder the names in it.
  [[nodiscard]] std::string of(const std::string& path);

  /// Writes the file, if there is anything new: each path, stamp and hash, ended by NUL.
  void save();

 private:
  struct Known {
    std::string stamp;
    std::string hash;
    bool is_used = false;
  };

  std::filesystem::path file_;
  std::mutex mutex_;
  std::unordered_map<std::string, Known> known_;
  bool has_news_ = false;
};

[[nodiscard]] bool changed_since(const std::string& path,
                                 std::chrono::system_clock::time_point time);

/// Removes the first NUL-ended field from `text`, and returns it. If there is none, empties `text`.
[[nodiscard]] std::string_view take_field(std::string_view& text);

}  // namespace Synps
