#include "synps/dag/cache.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include <mln/message.hpp>

#include "base/atomic_file.hpp"
#include "base/mapped_file.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using Mln::message;
using Words = std::vector<std::string>;

struct Entry {
  std::string path;
  std::string fingerprint;
};

/// The start of the first word of `words` that `others` lacks, in quotes.
std::string first_extra(const Words& words, const Words& others) {
  constexpr std::size_t kShownBytes = 100;
  for (const std::string& word : words) {
    if (std::ranges::find(others, word) != others.end()) continue;
    const std::size_t end = std::min(kShownBytes, word.find('\n'));
    return message(end < word.size() ? "`{}...`" : "`{}`", word.substr(0, end));
  }
  return {};
}

std::string recipe_change(const Words& before, const Words& now) {
  const std::string removed = first_extra(before, now);
  const std::string added = first_extra(now, before);
  if (removed.empty() && added.empty()) return "its settings were rearranged";
  if (removed.empty()) return added + " was added";
  return removed + (added.empty() ? " was removed" : " became " + added);
}

}  // namespace

struct Cache::Record {
  /// Absolute, so that a copy of a project does not go by the original's files.
  std::string folder;
  Words recipe;
  std::vector<Entry> inputs;
  std::vector<Entry> discovered;
  std::vector<Entry> outputs;

  /// Nothing if `text` is damaged.
  static std::optional<Record> parse(std::string_view text) {
    Record record;
    for (std::string_view field; !(field = take_field(text)).empty();) {
      std::string value(field.substr(1));
      const auto add_to = [&](std::vector<Entry>& entries) {
        entries.push_back({std::move(value), std::string(take_field(text))});
      };
      switch (field[0]) {
        case 'f':
          record.folder = std::move(value);
          break;
        case 'r':
          record.recipe.push_back(std::move(value));
          break;
        case 'i':
          add_to(record.inputs);
          break;
        case 'd':
          add_to(record.discovered);
          break;
        case 'o':
          add_to(record.outputs);
          break;
        case 'e':
          return record;
        default:
          return std::nullopt;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string text() const {
    std::string text = 'f' + folder + '\0';
    for (const std::string& word : recipe) text += 'r' + word + '\0';
    for (const auto& [kind, entries] :
         {std::pair('i', &inputs), std::pair('d', &discovered), std::pair('o', &outputs)}) {
      for (const Entry& entry : *entries) {
        text += kind + entry.path + '\0' + entry.fingerprint + '\0';
      }
    }
    return text + 'e' + '\0';
  }
};

Cache::Cache(const fs::path& folder, const fs::path& base, Explain explain)
    : base_(base / ""), explain_(std::move(explain)), fingerprints_(folder / "fingerprints") {}

std::string Cache::quote(std::string_view path) const {
  return message("`{}`", path.starts_with(base_) ? path.substr(base_.size()) : path);
}

std::string Cache::reason_to_run(const Record& now, const fs::path& record_path) {
  if (!fs::exists(record_path)) return "it has no earlier result";
  const std::optional<Record> before = Record::parse(Mln::MappedFile(record_path).text());
  if (!before) return "its record is damaged";
  if (before->folder != now.folder) return "the project has moved";
  if (before->recipe != now.recipe) return recipe_change(before->recipe, now.recipe);

  const auto change = [&](const Entry& entry, const std::string& fingerprint) -> std::string {
    if (entry.fingerprint == fingerprint) return {};
    if (fingerprint == Fingerprints::kAbsent) return quote(entry.path) + " is gone";
    return quote(entry.path) +
           (entry.fingerprint == Fingerprints::kAbsent ? " is new" : " changed");
  };
  for (std::size_t i = 0; i < now.inputs.size(); ++i) {
    if (i == before->inputs.size() || before->inputs[i].path != now.inputs[i].path) {
      return "it now reads " + quote(now.inputs[i].path);
    }
    std::string reason = change(before->inputs[i], now.inputs[i].fingerprint);
    if (!reason.empty()) return reason;
  }
  if (before->inputs.size() > now.inputs.size()) {
    return "it no longer reads " + quote(before->inputs[now.inputs.size()].path);
  }
  for (const Entry& input : before->discovered) {
    std::string reason = change(input, fingerprints_.of(input.path));
    if (!reason.empty()) return reason;
  }
  for (const Entry& output : before->outputs) {
    const std::string reason = change(output, fingerprints_.of(output.path));
    if (!reason.empty()) return "its output " + reason;
  }
  return {};
}

void Cache::run(const Step& step) {
  const auto start = std::chrono::system_clock::now();
  const auto entry_for = [&](const fs::path& path) { return Entry{path, fingerprints_.of(path)}; };
  const fs::path record_path = step.folder.native() + ".step";
  Record record{step.folder, step.recipe};
  for (std::string& word : record.recipe) {
    if (word.find('\0') != std::string::npos) word = hash_text(word);
  }
  for (const fs::path& input : step.inputs) record.inputs.push_back(entry_for(input));
  const std::string reason = reason_to_run(record, record_path);
  if (reason.empty()) {
    ++cached_;
    return;
  }
  if (explain_) explain_(step.title.empty() ? step.folder.filename().native() : step.title, reason);

  fs::remove(record_path);
  fs::remove_all(step.folder);
  fs::create_directories(step.folder);
  const std::optional<Paths> discovered = step.action();
  ++executed_;
  if (!discovered) return;
  for (const fs::path& input : *discovered) record.discovered.push_back(entry_for(input));
  // The step may have read another version than the one that would be recorded.
  const auto is_unsure = [&](const Entry& input) { return changed_since(input.path, start); };
  if (std::ranges::any_of(record.inputs, is_unsure)) return;
  if (std::ranges::any_of(record.discovered, is_unsure)) return;
  for (const auto& output : fs::recursive_directory_iterator(step.folder)) {
    record.outputs.push_back(entry_for(output.path()));
  }
  for (const fs::path& output : step.outputs) record.outputs.push_back(entry_for(output));
  Mln::write_file(record_path, record.text());
}

}  // namespace Synps
