#pragma once

// The subcommands of `mln`. Each throws Diagnostic if it fails.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace Mln::Tool {

struct RunOptions {
  std::string artifact;
  std::optional<std::string> entry;
  std::optional<std::string> input;
  std::optional<std::string> file;
  std::vector<std::string> tensors;
  std::optional<std::string> output;
  std::string backend;
  std::string configuration;
  std::size_t threads = 0;
  double timeout_seconds = 0;
  std::optional<std::string> trace;
  bool trace_dispatches = false;

  /// Whether the call is to a graph, on NumPy files, and not to an entrypoint on bytes.
  [[nodiscard]] bool uses_tensors() const { return !tensors.empty() || output; }
};

struct BenchOptions {
  std::size_t calls = 0;  ///< 0: as many as fit in a few seconds.
  bool reset = false;
  bool profile = false;
  std::size_t top = 20;
  bool as_json = false;
};

void run(const RunOptions& options);
void bench(const RunOptions& options, const BenchOptions& bench_options);
void inspect(const std::string& artifact, bool as_json);
/// Runs the artifact's own cases that have `filter` in their title.
void test(const RunOptions& options, const std::string& filter);
void generate_keys(const std::string& name);
void sign(const std::string& artifact, const std::string& secret_key);
/// With any `public_keys`, one of them must have signed it.
void verify(const std::string& artifact, const std::vector<std::string>& public_keys);
void list_devices(const std::string& configuration);

}  // namespace Mln::Tool
