#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

namespace Synps {

/// Prints a build's status on standard error. On a terminal, a last line shows the work in
/// progress. Any number of threads may call at once.
class Console {
 public:
  Console();

  /// Prints a line such as `   Compiling hello (graph)`, unless it has been printed before.
  void status(std::string_view verb, std::string_view subject);
  /// Prints what a tool or a warning says, unchanged.
  void print(std::string_view text);

  /// While it lives, `name` is part of the work in progress.
  class Activity {
   public:
    Activity(Console& console, std::string name);
    ~Activity();
    Activity(const Activity&) = delete;
    Activity& operator=(const Activity&) = delete;

    void progress(std::uint64_t done, std::uint64_t total);

   private:
    Console& console_;
    std::string name_;
  };

  [[nodiscard]] bool is_terminal() const { return is_terminal_; }
  [[nodiscard]] bool is_colored() const { return is_colored_; }

 private:
  /// Writes `text` above the line of the work in progress. The caller holds the mutex.
  void write(std::string_view text);

  const bool is_terminal_;
  const bool is_colored_;
  std::mutex mutex_;
  std::set<std::string> printed_;
  std::map<const Activity*, std::string> activities_;
};

}  // namespace Synps
