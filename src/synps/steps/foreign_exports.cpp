#include "synps/steps/foreign_exports.hpp"

#include "base/mapped_file.hpp"
#include "synps/steps/tools.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

fs::path require_library(const Context& context, const Toolchain& toolchain,
                         const std::string& name) {
  if (auto file = toolchain.find_library(name, context.project.folder())) return *file;
  Mln::raise(kTargetUnavailable, toolchain.architecture, message("the toolchain lacks `{}`", name));
}

/// The toolchain's own loader and libraries: those of a multiarch system would not match them.
Words loader_arguments(const Context& context, const Toolchain& toolchain) {
  const bool is_arm = toolchain.architecture == "aarch64";
  const fs::path loader = require_library(
      context, toolchain, is_arm ? "ld-linux-aarch64.so.1" : "ld-linux-x86-64.so.2");
  return {loader, "--library-path", require_library(context, toolchain, "libc.so.6").parent_path()};
}

}  // namespace

fs::path find_emulator(const Target& target) {
  const std::string name = "qemu-" + target.toolchain.architecture;
  for (const std::string& candidate : {name, name + "-static"}) {
    if (auto program = find_program(candidate)) return *program;
  }
  target.facet->place.fail(diagnostic(kNoProgram, name),
                           "a cross build loads this facet to learn its entrypoints; on Debian, "
                           "install the package `qemu-user`");
}

Mln::Exports foreign_exports(Context& context, const BuiltModule& provider) {
  const Project& project = context.project;
  const Target& target = *provider.target;
  const Toolchain& toolchain = target.toolchain;
  const fs::path folder = provider.code.parent_path().parent_path() / "exports";
  const std::string program = project.spell(folder / "list_exports");
  const fs::path result = folder / "result";

  Words command{toolchain.linker};
  for (const std::string& flag : toolchain.flags) {
    if (toolchain.language != Language::Rust && !flag.starts_with("-std=")) command.push_back(flag);
  }
  command.insert(command.end(), toolchain.link_flags.begin(), toolchain.link_flags.end());
  command.insert(command.end(),
                 {"-w", "-isystem", project.spell(context.installation.sdk / "include"), "-xc",
                  project.spell(context.installation.list_exports), "-ldl", "-o", program});
  Paths libraries = provider.bundled;
  libraries.push_back(provider.code);
  Step step{.folder = folder,
            .recipe = command,
            .inputs = libraries,
            .title = "entrypoints of " + target.title()};
  step.inputs.push_back(context.installation.list_exports);
  step.action = [&] {
    const Console::Activity activity(context.console, "entrypoints");
    run_tool(context, command, "list the " + step.title);
    Words emulation = loader_arguments(context, toolchain);
    emulation.insert(emulation.begin(), find_emulator(target));
    emulation.insert(emulation.end(), {program, project.spell(result)});
    for (const fs::path& library : libraries) emulation.push_back(library);
    run_tool(context, emulation, "list the " + step.title);
    return Paths{};
  };
  context.cache.run(step);

  const Mln::MappedFile file(result);
  std::string_view fields = file.text();
  Mln::Exports exports{std::string(take_field(fields))};
  while (!fields.empty()) exports.methods.emplace_back(take_field(fields));
  return exports;
}

}  // namespace Synps
