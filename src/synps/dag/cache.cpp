#include "synps/dag/cache.hpp"

#include <chrono>
#include <string_view>

#include "base/atomic_file.hpp"
#include "base/mapped_file.hpp"
#include "synps/dag/fingerprint.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

std::string entry_for(const fs::path& path) {
  return path.native() + '\0' + fingerprint(path) + '\0';
}

/// The part of a record that is known before the step runs. It has the step's absolute folder in
/// it, so that a copy of a project does not go by the original's files.
std::string record_head(const Step& step) {
  std::string recipe = step.folder.native() + '\0';
  for (const std::string& word : step.recipe) recipe += word + '\0';
  std::string head = hash_text(recipe) + '\0';
  for (const fs::path& input : step.inputs) head += entry_for(input);
  return head + '\0';
}

bool is_current(const fs::path& record_path, const std::string& head) {
  if (!fs::exists(record_path)) return false;
  const Mln::MappedFile file(record_path);
  std::string_view record = file.text();
  if (!record.starts_with(head)) return false;
  record.remove_prefix(head.size());
  while (!record.empty() && record.front() != '\0') {
    const std::string entry = entry_for(record.substr(0, record.find('\0')));
    if (!record.starts_with(entry)) return false;
    record.remove_prefix(entry.size());
  }
  return record.size() == 1;
}

}  // namespace

void Cache::run(const Step& step) {
  const fs::path record_path = step.folder.native() + ".step";
  std::string record = record_head(step);
  if (is_current(record_path, record)) {
    ++cached_;
    return;
  }
  fs::remove(record_path);
  fs::remove_all(step.folder);
  fs::create_directories(step.folder);
  const auto start = std::chrono::system_clock::now();
  const std::optional<Paths> discovered = step.action();
  ++executed_;
  if (!discovered) return;
  for (const fs::path& input : *discovered) {
    record += entry_for(input);
    // The step may have read the version before this one.
    if (changed_since(input, start)) return;
  }
  for (const auto& output : fs::recursive_directory_iterator(step.folder)) {
    record += entry_for(output.path());
  }
  for (const fs::path& output : step.outputs) record += entry_for(output);
  Mln::write_file(record_path, record + '\0');
}

}  // namespace Synps
