#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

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
};

/// Remembers each finished step in the file `<folder>.step`: the hash of its recipe, each input
/// and output with its fingerprint, all ended by NUL. That file is removed before a step runs and
/// renamed into place after it, so the remains of a killed step are never trusted.
class Cache {
 public:
  /// Runs `step` unless it is up to date. Threads may run different steps at once.
  void run(const Step& step);

  [[nodiscard]] unsigned executed() const { return executed_; }
  [[nodiscard]] unsigned cached() const { return cached_; }

 private:
  std::atomic<unsigned> executed_ = 0;
  std::atomic<unsigned> cached_ = 0;
};

}  // namespace Synps
