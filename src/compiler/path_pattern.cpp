#include "compiler/path_pattern.hpp"

#include <algorithm>
#include <vector>

namespace Mln::Compiler {
namespace {

std::vector<std::string_view> segments(std::string_view path) {
  std::vector<std::string_view> parts;
  for (std::size_t dot = 0; (dot = path.find('.')) != std::string_view::npos;) {
    parts.push_back(path.substr(0, dot));
    path.remove_prefix(dot + 1);
  }
  parts.push_back(path);
  return parts;
}

/// How many leading segments of `pattern` match those of `path`.
std::size_t matching_segments(std::string_view pattern, std::string_view path) {
  const auto wanted = segments(pattern);
  const auto given = segments(path);
  const auto same = [](std::string_view a, std::string_view b) { return a == "*" || a == b; };
  return std::ranges::mismatch(wanted, given, same).in1 - wanted.begin();
}

}  // namespace

std::optional<std::string_view> matched_prefix(std::string_view pattern, std::string_view path) {
  const std::size_t count = matching_segments(pattern, path);
  if (count != segments(pattern).size()) return std::nullopt;
  const std::string_view last = segments(path)[count - 1];
  return path.substr(0, last.data() - path.data() + last.size());
}

std::string nearest_paths(std::string_view pattern, const std::set<std::string>& paths) {
  constexpr std::size_t kMostListed = 8;
  std::size_t best = 0;
  for (const std::string& path : paths) best = std::max(best, matching_segments(pattern, path));
  std::string text;
  std::size_t listed = 0;
  for (const std::string& path : paths) {
    const auto parts = segments(path);
    if (matching_segments(pattern, path) != best || parts.size() > best + 1) continue;
    if (listed++ == kMostListed) return text + ", ...";
    text += (text.empty() ? "the nearest paths are `" : ", `") + path + "`";
  }
  return text;
}

}  // namespace Mln::Compiler
