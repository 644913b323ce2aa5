#include "synps/steps/tools.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/mapped_file.hpp"
#include "base/process.hpp"
#include "synps/dag/depfile.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

fs::path depfile_beside(const fs::path& output) {
  return output.parent_path() / "dependencies.d";
}

/// `command`, and those of the `variables` that are set.
Words recipe_of(Words command, std::initializer_list<const char*> variables) {
  for (const char* name : variables) {
    if (const char* setting = std::getenv(name)) command.push_back(message("{}={}", name, setting));
  }
  return command;
}

Words with_color(const Context& context, Words command) {
  if (context.console.is_colored()) command.emplace_back("-fdiagnostics-color=always");
  return command;
}

std::optional<Paths> read_depfile(const fs::path& depfile, const fs::path& working_folder) {
  if (!fs::exists(depfile)) return std::nullopt;
  Paths inputs;
  for (const std::string& file : parse_depfile(Mln::MappedFile(depfile).text())) {
    // Make's syntax cannot spell every name.
    if (!fs::exists(inputs.emplace_back(working_folder / file))) return std::nullopt;
  }
  return inputs;
}

/// A word `@file` stands for the flags in that file.
void add_response_files(const Context& context, const Words& command, Paths& inputs) {
  for (const std::string& word : command) {
    if (word.starts_with('@')) inputs.push_back(context.project.folder() / word.substr(1));
  }
}

/// The places where a new header would hide one of `headers`, of a package or of the SDK.
std::set<std::string> hiding_places(const Context& context, const Target& target,
                                    const fs::path& source, const Paths& headers) {
  std::vector<std::string> folders;
  const auto add = [&](const fs::path& folder) {
    folders.push_back(context.project.folder() / context.project.spell(folder) / "");
  };
  // `#include "..."` looks beside the including file first.
  add(source.parent_path());
  for (const auto& folder : target.settings.includes) add(folder.value);
  add(context.installation.sdk / "include");
  std::set<std::string> places;
  for (const fs::path& header : headers) {
    for (std::size_t found = 0; found < folders.size(); ++found) {
      if (!header.native().starts_with(folders[found])) continue;
      const std::string name = header.native().substr(folders[found].size());
      for (std::size_t earlier = 0; earlier < found; ++earlier) {
        if (!fs::exists(folders[earlier] + name)) places.insert(folders[earlier] + name);
      }
    }
  }
  return places;
}

}  // namespace

void run_tool(Context& context, const Words& command, const std::string& task) {
  const Mln::ProcessResult result = Mln::run_process({command, context.project.folder()});
  context.console.print(result.output);
  if (!result.succeeded()) {
    Mln::raise(kCommandFailed, task, fs::path(command[0]).filename(), result.ending());
  }
}

Compilation plan_compilation(const Context& context, const Target& target, const fs::path& source,
                             const fs::path& folder) {
  const fs::path object =
      folder / hash_text(context.project.spell(source)).substr(0, 16) / "object.o";
  return {source, object,
          compile_arguments(context, target, source, object, depfile_beside(object))};
}

std::optional<Compilation> plan_prelude(const Context& context, const Target& target,
                                        const fs::path& folder) {
  const auto is_cpp = [](const auto& source) { return source.second == Language::Cpp; };
  // Orchestration is what people edit and run again, and its libc++ is the slowest to read.
  if (target.facet->domain != Domain::Orchestration || !target.toolchain.suits_prebuilt_sdk ||
      std::ranges::none_of(target.sources, is_cpp)) {
    return std::nullopt;
  }
  Compilation prelude{context.installation.sdk / "include/syn/prelude.hpp",
                      folder / "prelude/prelude.pch"};
  Target alone = target;
  alone.sources = {{prelude.source, Language::Cpp}};
  prelude.command = compile_arguments(context, alone, prelude.source, prelude.object,
                                      depfile_beside(prelude.object));
  std::ranges::replace(prelude.command, "-xc++", "-xc++-header");
  // The cache goes by content, so clang must not refuse a header that was only touched.
  prelude.command.insert(prelude.command.end(),
                         {"-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"});
  return prelude;
}

void compile(Context& context, const Target& target, const std::string& title,
             const Compilation& compilation) {
  Words command = compilation.command;
  Paths inputs{target.toolchain.compiler, compilation.source};
  add_response_files(context, command, inputs);
  if (!compilation.prelude.empty()) {
    command.insert(command.end(), {"-include-pch", context.project.spell(compilation.prelude)});
    inputs.push_back(compilation.prelude);
  }
  Step step{.folder = compilation.object.parent_path(),
            .recipe = recipe_of(
                command, {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "SOURCE_DATE_EPOCH"}),
            .inputs = inputs,
            .title = context.project.spell(compilation.source)};
  step.action = [&] {
    context.console.status("Compiling", title);
    const Console::Activity activity(context.console, compilation.source.filename());
    run_tool(context, with_color(context, command), message("compile `{}`", step.title));
    auto read = read_depfile(depfile_beside(compilation.object), context.project.folder());
    if (read) {
      const std::set<std::string> places =
          hiding_places(context, target, compilation.source, *read);
      read->insert(read->end(), places.begin(), places.end());
    }
    return read;
  };
  context.cache.run(step);
}

void archive(Context& context, const Target& target, const std::string& title, const Paths& objects,
             const fs::path& output) {
  Step step{.folder = output.parent_path(),
            .recipe = archive_arguments(context, target, objects, output),
            .inputs = objects,
            .title = output.filename()};
  step.inputs.emplace_back(step.recipe[0]);
  step.action = [&] {
    context.console.status("Compiling", title);
    run_tool(context, step.recipe, "archive " + title);
    return Paths{};
  };
  context.cache.run(step);
}

void link(Context& context, const Target& target, const Paths& objects, const Linkage& linkage,
          const fs::path& output) {
  const bool is_wasm = target.facet->domain == Domain::Orchestration;
  const fs::path depfile = is_wasm ? "" : depfile_beside(output);
  const Words command = link_arguments(context, target, objects, linkage, output, depfile);
  Step step{.folder = output.parent_path(),
            .recipe = recipe_of(command, {"LIBRARY_PATH"}),
            .inputs = candidates_of(linkage),
            .title = output.filename()};
  step.inputs.insert(step.inputs.begin(), objects.begin(), objects.end());
  add_response_files(context, command, step.inputs);
  const fs::path& driver = step.inputs.emplace_back(target.toolchain.linker);
  if (target.toolchain.is_clang) step.inputs.push_back(fs::canonical(driver).parent_path() / "lld");
  step.action = [&] {
    context.console.status("Compiling", target.title());
    const Console::Activity activity(context.console, output.filename());
    run_tool(context, with_color(context, command), "link " + target.title());
    return is_wasm ? Paths{} : read_depfile(depfile, context.project.folder());
  };
  context.cache.run(step);
}

}  // namespace Synps
