#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "synps/dag/fingerprint.hpp"

namespace Synps {

using Paths = std::vector<std::filesystem::path>;

/// Work that need not be repeated while its recipe and its inputs stay the same.
struct Step {
  /// Belongs to this step, which finds it empty and leaves its outputs there.
  std::filesystem::path folder;
  /// All that decides the outputs apart from files, such as a command line.
  std::vector<std::string> recipe;
  Paths inputs{};
  /// Any outputs outside `folder`.
  Paths outputs{};
  /// Returns the inputs that it discovered, or nothing if it cannot tell them and so must run in
  /// every build.
  std::function<std::optional<Paths>()> action{};
  /// For explanations, such as `src/a.cpp`. By default its folder's name.
  std::string title{};
};

/// Remembers each finished step in the file `<folder>.step`. That has NUL-ended fields, each after
/// a letter: `f` its folder, `r` a word of its recipe, `i` an input, `d` a discovered input and `o`
/// an output, the last three followed by a fingerprint; then `e`. The file is removed before a step
/// runs and renamed into place after it, so the remains of a killed step are never trusted.
class Cache {
 public:
  /// Gets a step's title and why it is about to run.
  using Explain = std::function<void(const std::string& title, const std::string& reason)>;

  /// The steps' folders are below `folder`. Explanations spell paths relative to `base`.
  Cache(const std::filesystem::path& folder, const std::filesystem::path& base, Explain explain);

  /// Runs `step` unless it is up to date. Threads may run different steps at once.
  void run(const Step& step);

  /// Changes when the file does.
  [[nodiscard]] std::string fingerprint(const std::filesystem::path& file) {
    return fingerprints_.of(file);
  }
  /// Saves the next build from reading the files that this one has read.
  void save() { fingerprints_.save(); }

  [[nodiscard]] unsigned executed() const { return executed_; }
  [[nodiscard]] unsigned cached() const { return cached_; }

 private:
  struct Record;

  /// Why a step that starts as `now` does must run. Empty if it need not.
  std::string reason_to_run(const Record& now, const std::filesystem::path& record_path);
  [[nodiscard]] std::string quote(std::string_view path) const;

  std::string base_;
  Explain explain_;
  Fingerprints fingerprints_;
  std::atomic<unsigned> executed_ = 0;
  std::atomic<unsigned> cached_ = 0;
};

}  // namespace Synps
