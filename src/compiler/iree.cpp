#include "compiler/iree.hpp"

#include <fcntl.h>

#include <cstdio>
#include <filesystem>

#include <mln/error.hpp>
#include <mlrt/graphrt.hpp>

#include "base/atomic_file.hpp"
#include "base/file_descriptor.hpp"
#include "base/mapped_file.hpp"
#include "base/process.hpp"
#include "compiler/mlir/listing.hpp"
#include "mlrt/graphrt/dispatch_paths.hpp"

namespace Mln::Compiler {
namespace {

namespace fs = std::filesystem;

constexpr Error kFailed{304, "the IREE compiler {} at the graph path `{}`:\n{}"};

/// IREE follows an error with a dump of the whole function.
constexpr std::size_t kMostOutputBytes = 2000;

/// What every Vulkan device that the driver accepts can run. IREE's default target lacks the narrow
/// types, and emulates them wrongly. Its named ones assume a size of subgroup.
constexpr const char* kPortableVulkan =
    R"(#hal.device.target<"vulkan", [#hal.executable.target<"vulkan-spirv", "vulkan-spirv-fb", )"
    R"({iree_codegen.target_info = #iree_gpu.target<arch = "", features = "spirv:v1.3,cap:Shader", )"
    "wgp = <compute = fp32|fp16|int64|int32|int16|int8, storage = b64|b32|b16|b8, subgroup = none, "
    "subgroup_size_choices = [32], max_workgroup_sizes = [128, 128, 64], "
    "max_thread_count_per_workgroup = 128, max_workgroup_memory_bytes = 16384, "
    "max_workgroup_counts = [65535, 65535, 65535]>>}>]>";

void add_target_flags(Target target, std::map<std::string, std::string>& flags) {
  // Each alternative is a module of its own.
  std::string& device = flags[std::string(kAlternativesFlag)];
  switch (target) {
    case Target::Cpu:
      device = "local";
      flags.insert({
          {"iree-hal-local-target-device-backends", "llvm-cpu"},
          // Ordinary models exceed the default. The workers' stacks have room for this much.
          {"iree-llvmcpu-stack-allocation-limit", "262144"},
          {"iree-llvmcpu-debug-symbols", "false"},
      });
      break;
    case Target::Vulkan:
      device = flags.contains("iree-vulkan-target") ? "vulkan" : kPortableVulkan;
      break;
    case Target::Cuda:
      device = "cuda";
      // The driver compiles this PTX for newer cards.
      flags.insert({"iree-cuda-target", "sm_80"});
      break;
  }
}

/// Each operation's location is its graph path, so a report on one starts `net.up:0:0: `. With
/// none, as for a bad flag or a crash, it is the whole graph's failure.
std::string failing_path(std::string_view output, const std::string& graph) {
  const std::size_t end = output.find(":0:0: ");
  if (end == std::string_view::npos) return graph;
  const std::size_t start = output.rfind('\n', end) + 1;
  const std::string_view path = output.substr(start, end - start);
  return path.starts_with(graph) ? std::string(path) : graph;
}

/// In the form that LLVM's tools read after `@`.
std::string response_file(const std::vector<std::string>& arguments) {
  std::string text;
  for (const std::string& argument : arguments) {
    text += '"';
    for (const char c : argument)
      text += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
    text += "\"\n";
  }
  return text;
}

/// IREE starts its linker through a shell, and quotes neither the linker's path nor its temporary
/// files'. So those go into `folder`, by a name that needs no quotes.
std::vector<std::string> shell_safe_environment(const fs::path& compiler,
                                                const FileDescriptor& folder) {
  return {"IREE_LLVM_EMBEDDED_LINKER_PATH=" + shell_word(compiler.parent_path() / "iree-lld"),
          message("TMPDIR={}/fd/{}", fs::canonical("/proc/self"), folder.get())};
}

/// Gives the module the graph paths of its dispatches, for profiles, and removes the listing.
void append_dispatch_paths(const std::string& module_path, const std::string& listing_path) {
  const auto paths = dispatch_paths_in(MappedFile(listing_path).text());
  std::remove(listing_path.c_str());
  write_file(module_path, std::string(MappedFile(module_path).text()) +
                              M::GraphRT::encode_dispatch_paths(paths));
}

}  // namespace

std::vector<std::string> iree_flags(Target target, std::map<std::string, std::string> from_policy) {
  add_target_flags(target, from_policy);
  from_policy.insert({
      {"iree-input-type", "none"},
      // Hoisting would compute a second copy of the weights at load.
      {"iree-opt-const-expr-hoisting", "false"},
      // The checks of dynamic extents are what keeps generated code inside its buffers.
      {"iree-opt-strip-assertions", "false"},
      // 64-bit indices and sums keep their meaning.
      {"iree-input-demote-i64-to-i32", "false"},
      {"iree-vm-bytecode-module-strip-source-map", "true"},
      {"iree-vm-emit-polyglot-zip", "false"},
  });
  std::vector<std::string> flags;
  flags.reserve(from_policy.size());
  for (const auto& [key, value] : from_policy) flags.push_back(message("--{}={}", key, value));
  return flags;
}

void run_iree(const IreeJob& job) {
  std::vector<std::string> options{"-o", job.output_path};
  if (!job.cpu_level.empty()) options.push_back("--iree-llvmcpu-target-cpu=" + job.cpu_level);
  options.insert(options.end(), job.flags.begin(), job.flags.end());
  const FileDescriptor folder(
      ::open(fs::absolute(job.output_path).parent_path().c_str(), O_PATH | O_CLOEXEC));
  // From standard input, because the output would otherwise hold the input's path.
  Command command{.arguments = {job.compiler, "-"},
                  .input = job.mlir_path,
                  .environment = shell_safe_environment(job.compiler, folder)};
  command.arguments.insert(command.arguments.end(), options.begin(), options.end());
  const std::string listing_path = job.output_path + ".listing";
  command.arguments.insert(
      command.arguments.end(),
      {"--iree-vm-bytecode-source-listing=" + listing_path, "--mlir-print-debuginfo"});
  const ProcessResult result = run_process(command);
  if (!result.succeeded()) {
    options.push_back(job.mlir_path);
    write_file(job.reproducer_path, response_file(options));
    const std::string path = failing_path(result.output, job.graph);
    raise(diagnostic(kFailed, result.ending(), path, result.output.substr(0, kMostOutputBytes))
              .with_location(path)
              .with_help(message("check `backend.flags` and the tuning spec, if there are any. To "
                                 "repeat the failure, run `{} @{}` in the project's folder",
                                 shell_word(job.compiler), shell_word(job.reproducer_path))));
  }
  append_dispatch_paths(job.output_path, listing_path);
  M::verify_bytecode(MappedFile(job.output_path).bytes());
}

}  // namespace Mln::Compiler
