#include "synps/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include <mln/message.hpp>

namespace Synps {
namespace {

using Mln::message;

constexpr std::size_t kVerbWidth = 12;

bool is_capable_terminal() {
  const char* kind = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

/// An empty NO_COLOR counts as unset.
bool refuses_color() {
  const char* setting = std::getenv("NO_COLOR");
  return setting != nullptr && *setting != '\0';
}

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Console::Console()
    : is_terminal_(is_capable_terminal()), is_colored_(is_terminal_ && !refuses_color()) {}

void Console::status(std::string_view verb, std::string_view subject) {
  const std::scoped_lock lock(mutex_);
  if (!printed_.insert(message("{} {}", verb, subject)).second) return;
  const std::string margin(kVerbWidth - std::min(kVerbWidth, verb.size()), ' ');
  write(message(is_colored_ ? "{}\x1b[1;32m{}\x1b[0m {}\n" : "{}{} {}\n", margin, verb, subject));
}

void Console::print(std::string_view text) {
  if (text.empty()) return;
  const std::scoped_lock lock(mutex_);
  write(message(text.ends_with('\n') ? "{}" : "{}\n", text));
}

void Console::write(std::string_view text) {
  std::string output(text);
  if (is_terminal_) {
    std::string line;
    for (const auto& [activity, name] : activities_) {
      line += (line.empty() ? "    Building " : ", ") + name;
    }
    output = "\r\x1b[K" + output + line.substr(0, terminal_width() - 1);
  }
  std::fwrite(output.data(), 1, output.size(), stderr);
}

Console::Activity::Activity(Console& console, std::string name)
    : console_(console), name_(std::move(name)) {
  const std::scoped_lock lock(console_.mutex_);
  console_.activities_[this] = name_;
  console_.write({});
}

Console::Activity::~Activity() {
  const std::scoped_lock lock(console_.mutex_);
  console_.activities_.erase(this);
  console_.write({});
}

void Console::Activity::progress(std::uint64_t done, std::uint64_t total) {
  if (total == 0) return;
  const std::string shown = message("{} {}%", name_, std::min(done, total) * 100 / total);
  const std::scoped_lock lock(console_.mutex_);
  if (std::exchange(console_.activities_[this], shown) != shown) console_.write({});
}

}  // namespace Synps
