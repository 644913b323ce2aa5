#include "compiler/iree.hpp"

#include <mln/error.hpp>
#include <mlrt/graphrt.hpp>

#include "base/mapped_file.hpp"
#include "base/process.hpp"

namespace Mln::Compiler {
namespace {

constexpr Error kFailed{304, "the IREE compiler {}:\n{}"};

/// IREE follows an error with a dump of the whole function.
constexpr std::size_t kMostOutputBytes = 2000;

}  // namespace

std::vector<std::string> iree_flags(std::map<std::string, std::string> from_policy) {
  from_policy.insert({
      {"iree-hal-target-device", "local"},
      {"iree-hal-local-target-device-backends", "llvm-cpu"},
      {"iree-input-type", "none"},
      // Hoisting would compute a second copy of the weights at load.
      {"iree-opt-const-expr-hoisting", "false"},
      // The checks of dynamic extents are what keeps generated code inside its buffers.
      {"iree-opt-strip-assertions", "false"},
      // 64-bit indices and sums keep their meaning.
      {"iree-input-demote-i64-to-i32", "false"},
      // Ordinary models exceed the default. The workers' stacks have room for this much.
      {"iree-llvmcpu-stack-allocation-limit", "262144"},
      {"iree-llvmcpu-debug-symbols", "false"},
      {"iree-vm-bytecode-module-strip-source-map", "true"},
      {"iree-vm-emit-polyglot-zip", "false"},
  });
  std::vector<std::string> flags;
  flags.reserve(from_policy.size());
  for (const auto& [key, value] : from_policy) flags.push_back(message("--{}={}", key, value));
  return flags;
}

void run_iree(const IreeJob& job) {
  // From standard input, because the output would otherwise hold the input's path.
  Command command{.arguments = {job.compiler, "-", "-o", job.output_path,
                                "--iree-llvmcpu-target-cpu=" + job.cpu_level},
                  .input = job.mlir_path};
  command.arguments.insert(command.arguments.end(), job.flags.begin(), job.flags.end());
  const ProcessResult result = run_process(command);
  if (!result.succeeded()) {
    raise(
        diagnostic(kFailed, result.ending(), result.output.substr(0, kMostOutputBytes))
            .with_location(job.mlir_path)
            .with_help("check `backend.flags`, if the policies have any; this file reproduces it"));
  }
  M::verify_bytecode(MappedFile(job.output_path).bytes());
}

}  // namespace Mln::Compiler
