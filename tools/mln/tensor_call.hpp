#pragma once

#include <functional>
#include <string>
#include <vector>

#include <mln/package.hpp>
#include <mln/runtime/runtime.hpp>

#include "commands.hpp"

namespace Mln::Tool {

/// A call of one of an artifact's graphs, on NumPy files.
class TensorCall {
 public:
  /// Finds the graph, and gets the bytes of each of `options.tensors` from `read`. Throws
  /// Diagnostic if no signature takes them.
  TensorCall(const Package::Contents& contents, const RunOptions& options,
             const std::function<std::string(std::size_t)>& read);

  [[nodiscard]] std::vector<Buffer> send(Runtime::Session& session) const {
    return session.invoke(path_, inputs_);
  }

 private:
  std::string path_;
  std::vector<Buffer> inputs_;
};

/// Writes a graph's results as `0.npy` onward, and makes `folder` if it is missing.
void save_tensors(const std::vector<Buffer>& results, const std::string& folder);

}  // namespace Mln::Tool
