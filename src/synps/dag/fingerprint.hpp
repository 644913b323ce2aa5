#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>

namespace Synps {

/// 32 hexadecimal digits.
[[nodiscard]] std::string hash_text(std::string_view bytes);

/// Changes when `path` does. It is the hash of a file's bytes, so that a step which writes the same
/// output again starts no others. For a file as large as a checkpoint it is the size, inode and
/// times instead, and for a folder the names in it. An absent path has one too.
[[nodiscard]] std::string fingerprint(const std::filesystem::path& path);

[[nodiscard]] bool changed_since(const std::filesystem::path& path,
                                 std::chrono::system_clock::time_point time);

}  // namespace Synps
