#pragma once

// The subcommands of `mln`. Each throws Diagnostic if it fails.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace Mln::Tool {

struct RunOptions {
  std::string artifact;
  std::optional<std::string> entry;
  std::optional<std::string> input;
  std::optional<std::string> file;
  std::string backend;
  std::size_t threads = 0;
};

void run(const RunOptions& options);

void inspect(const std::string& artifact, bool as_json);

/// Writes to standard output at once, unbuffered.
void print(std::string_view bytes);

}  // namespace Mln::Tool
