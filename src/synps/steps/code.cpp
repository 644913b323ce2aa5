#include "synps/steps/code.hpp"

#include "base/mapped_file.hpp"
#include "base/process.hpp"
#include "synps/dag/depfile.hpp"
#include "synps/dag/fingerprint.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

Rank rank_of(Domain domain) {
  if (domain == Domain::Graph) return Rank::Graph;
  return domain == Domain::Orchestration ? Rank::Orchestration : Rank::Native;
}

/// Debug and release builds share graph plugins, and keep everything else apart.
fs::path folder_of(const Context& context, const Target& target) {
  if (target.facet->domain == Domain::Graph) return context.step_folder("plugins") / target.id();
  return context.step_folder(context.options.release ? "release" : "debug") / target.id();
}

void run_tool(Context& context, const Target& target, Arguments command, const std::string& task) {
  context.console.status("Compiling", target.title());
  if (context.console.is_terminal()) command.emplace_back("-fcolor-diagnostics");
  const Mln::ProcessResult result = Mln::run_process({command, context.project.folder()});
  context.console.print(result.output);
  if (!result.succeeded()) {
    Mln::raise(kCommandFailed, task, fs::path(command[0]).filename(), result.ending());
  }
}

std::optional<Paths> read_depfile(const fs::path& depfile, const fs::path& working_folder) {
  Paths inputs;
  for (const std::string& file : parse_depfile(Mln::MappedFile(depfile).text())) {
    // Make's syntax cannot spell every name.
    if (!fs::exists(inputs.emplace_back(working_folder / file))) return std::nullopt;
  }
  return inputs;
}

void compile(Context& context, const Toolchain& toolchain, const Target& target,
             const fs::path& source, const fs::path& object) {
  const fs::path depfile = object.parent_path() / "dependencies.d";
  Step step{object.parent_path(),
            toolchain.compile(target, source, object, depfile),
            {toolchain.compiler(), source}};
  step.action = [&] {
    const Console::Activity activity(context.console, source.filename());
    run_tool(context, target, step.recipe, message("compile `{}`", context.project.spell(source)));
    return read_depfile(depfile, context.project.folder());
  };
  context.cache.run(step);
}

void link(Context& context, const Toolchain& toolchain, const Target& target, const Paths& objects,
          const fs::path& output) {
  Step step{output.parent_path(), toolchain.link(target, objects, output), objects};
  step.inputs.push_back(toolchain.compiler());
  step.inputs.push_back(toolchain.sdk_library(target.facet->domain));
  for (const fs::path& folder : target.settings.library_directories) {
    for (const std::string& name : target.settings.libraries) {
      if (name.starts_with(':')) step.inputs.push_back(folder / name.substr(1));
      step.inputs.push_back(folder / ("lib" + name + ".so"));
      step.inputs.push_back(folder / ("lib" + name + ".a"));
    }
  }
  step.action = [&] {
    const Console::Activity activity(context.console, output.filename());
    run_tool(context, target, step.recipe, "link " + target.title());
    return Paths{};
  };
  context.cache.run(step);
}

}  // namespace

Binary schedule_code(Context& context, const Toolchain& toolchain, const Target& target) {
  const Domain domain = target.facet->domain;
  const fs::path folder = folder_of(context, target);
  static_cast<void>(toolchain.sdk_library(domain));  // Fails now, not after the compiles.

  Paths objects;
  std::vector<Scheduler::TaskId> compiled;
  for (const auto& entry : target.sources) {
    const fs::path& source = entry.first;
    const std::string name = hash_text(context.project.spell(source)).substr(0, 16);
    const fs::path object = objects.emplace_back(folder / name / "object.o");
    compiled.push_back(context.schedule(
        rank_of(domain), {}, [&, object] { compile(context, toolchain, target, source, object); }));
  }

  const std::string extension = domain == Domain::Orchestration ? ".wasm" : ".so";
  Binary binary{&target, folder / "link" / (target.id() + extension)};
  for (const Placed<fs::path>& name : target.settings.bundle) {
    binary.bundled.push_back(toolchain.find_bundled(target, name));
  }
  binary.linked = context.schedule(rank_of(domain), compiled, [&, objects, output = binary.file] {
    link(context, toolchain, target, objects, output);
  });
  return binary;
}

}  // namespace Synps
