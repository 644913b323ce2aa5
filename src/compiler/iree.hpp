#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/target.hpp"

namespace Mln::Compiler {

/// The IREE flags of a module: ours, each replaced by a policy's of the same key, and the rest of
/// the policy's.
[[nodiscard]] std::vector<std::string> iree_flags(Target target,
                                                  std::map<std::string, std::string> from_policy);

struct IreeJob {
  std::string compiler;
  std::string graph;
  std::string mlir_path;
  std::vector<std::string> flags;
  std::string cpu_level;  ///< Empty for a GPU.
  std::string output_path;
  /// Where a failure leaves the arguments that repeat it.
  std::string reproducer_path;
};

/// Runs the IREE compiler, and checks that GraphRT can load what it made.
///
/// Throws E304, with IREE's own words and the graph path that they are about, if it fails.
void run_iree(const IreeJob& job);

}  // namespace Mln::Compiler
