#include "synps/steps/cargo.hpp"

#include <nlohmann/json.hpp>

#include "base/process.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

Words rustc_flags(Context& context, const Target& target, const Linkage& linkage) {
  const Toolchain& toolchain = target.toolchain;
  Words flags = toolchain.flags;
  if (target.facet->is_archive()) return flags;
  if (!toolchain.linker.empty()) flags.push_back("-Clinker=" + toolchain.linker.native());
  Words words = toolchain.link_flags;
  if (target.is_library) words.push_back("-Wl,-soname," + target.output_name());
  words.emplace_back("-Wl,--start-group");
  words.insert(words.end(), linkage.archives.begin(), linkage.archives.end());
  for (const fs::path& folder : linkage.directories) words.push_back("-L" + folder.native());
  for (const std::string& library : linkage.libraries) words.push_back("-l" + library);
  append(words, {"-lc", "-Wl,--end-group"});
  for (const std::string& word : words) flags.push_back("-Clink-arg=" + word);

  // Cargo does not look at those libraries, but it links again if a flag changes.
  std::string fingerprints;
  for (const fs::path& file : candidates_of(linkage)) {
    fingerprints += context.cache.fingerprint(file);
  }
  if (!fingerprints.empty()) append(flags, {"--cfg", "synps_links_" + hash_text(fingerprints)});
  return flags;
}

Words cargo_arguments(Context& context, const Target& target, const Linkage& linkage,
                      const fs::path& folder) {
  // Rust has no macros from outside, and `env!` is its nearest kin.
  Words command{"env", "--"};
  for (const std::string& definition : target.settings.defines) {
    command.push_back(definition.find('=') == std::string::npos ? definition + "=1" : definition);
  }
  append(command, {target.toolchain.compiler, "rustc", "--locked", "--quiet", "--lib",
                   "--crate-type", target.facet->is_archive() ? "staticlib" : "cdylib",
                   "--target-dir", folder, "--message-format", "json-render-diagnostics", "--color",
                   context.console.is_colored() ? "always" : "never", "--jobs",
                   std::to_string(context.options.jobs)});
  if (context.options.release) command.emplace_back("--release");
  if (context.options.offline) command.emplace_back("--offline");
  if (!target.toolchain.triple.empty()) append(command, {"--target", target.toolchain.triple});
  command.emplace_back("--");
  append(command, rustc_flags(context, target, linkage));
  return command;
}

/// Cargo has a cache of its own, which knows more than could be seen from here, so it runs in every
/// build. Returns the library.
fs::path run_cargo(Context& context, const Target& target, const Linkage& linkage,
                   const fs::path& folder) {
  const fs::path& manifest = target.sources.begin()->first;
  const Console::Activity activity(context.console, target.title());
  fs::path library;
  const auto on_line = [&](std::string_view line) {
    // A procedural macro may print anything.
    const Json event = Json::parse(line, nullptr, false);
    if (!event.is_object() || event.value("reason", "") != "compiler-artifact") return;
    if (event.at("fresh") == false) context.console.status("Compiling", target.title());
    // The crate itself comes last.
    library = event.at("filenames").at(0).get<std::string>();
  };
  // In the crate's folder, where Cargo and rustup look for their settings.
  const Mln::ProcessResult result =
      Mln::run_process({.arguments = cargo_arguments(context, target, linkage, folder),
                        .directory = manifest.parent_path(),
                        .on_line = on_line});
  context.console.print(result.output);
  if (result.succeeded()) return library;
  const bool has_lock = fs::exists(manifest.parent_path() / "Cargo.lock");
  Mln::raise(
      diagnostic(kCommandFailed, message("build `{}`", context.project.spell(manifest)),
                 target.toolchain.compiler.filename(), result.ending())
          .with_help(has_lock ? "" : "`cargo generate-lockfile` writes a missing Cargo.lock"));
}

}  // namespace

void build_crate(Context& context, const Target& target, const Linkage& linkage,
                 const fs::path& output) {
  const fs::path library =
      run_cargo(context, target, linkage, output.parent_path().parent_path() / "cargo");
  Step step{.folder = output.parent_path(),
            .recipe = {output.filename()},
            .inputs = {library},
            .title = output.filename()};
  step.action = [&] {
    fs::copy_file(library, output);
    return Paths{};
  };
  context.cache.run(step);
}

}  // namespace Synps
