// `add` and `remove`. They only edit the manifest: the next command resolves it.

#include <algorithm>

#include "base/atomic_file.hpp"
#include "synps/commands/commands.hpp"
#include "synps/manifest/edit.hpp"
#include "synps/project.hpp"
#include "synps/resolve/git.hpp"
#include "synps/suggestion.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

constexpr Option kPath{"path", "FOLDER", "A package on this machine"};
constexpr Option kGit{"git", "URL", "A Git repository"};
constexpr Option kRev{"rev", "NAME", "Its branch, tag or commit (default: HEAD)"};
constexpr Option kVersion{"version", "VERSION", "Its tag, or the version of a standard package"};
constexpr Option kSubdir{"subdir", "FOLDER", "The package's folder in the repository"};

void check_options(const Arguments& arguments) {
  if (!is_word(arguments.operand, "-_")) {
    misuse(message("`{}` is not a valid alias", arguments.operand),
           "use only ASCII letters, digits and `-_`");
  }
  for (const Option& option : {kGit, kVersion}) {
    if (!arguments.has(kPath) || !arguments.has(option)) continue;
    misuse(message("`--path` does not go with `--{}`", option.name), "remove one of them");
  }
  for (const Option& option : {kRev, kSubdir}) {
    if (!arguments.has(option) || arguments.has(kGit)) continue;
    misuse(message("`--{}` needs `--git`", option.name), "add `--git <url>`");
  }
}

/// A path that was typed in the working folder, as the manifest of `folder` has to spell it.
std::string respell(const fs::path& typed, const fs::path& folder) {
  if (typed.is_absolute() || fs::current_path() == folder) return typed;
  const std::string path = fs::weakly_canonical(fs::absolute(typed)).lexically_relative(folder);
  return is_local_repository(path) ? path : "./" + path;
}

std::string standard_version(const std::string& name, const Installation& installation) {
  const std::vector<std::string> names = standard_package_names(installation);
  if (std::ranges::count(names, name) == 0) {
    Mln::raise(diagnostic(kNoStandardPackage, name)
                   .with_help(suggestion(name, names) + "; others need `--path` or `--git`"));
  }
  const fs::path file = installation.standard_packages / name / kManifestName;
  return read_toml(file, file).require("package").require("version").string();
}

/// The inline table that the options come to.
std::string source_text(Arguments arguments, const fs::path& folder,
                        const Installation& installation) {
  if (arguments.has(kPath)) {
    const fs::path typed = arguments.text(kPath);
    if (!fs::is_regular_file(typed / kManifestName)) {
      Mln::raise(diagnostic(kManifestNotFound, typed / kManifestName)
                     .with_help("`--path` names a package's folder"));
    }
    arguments.options[kPath.name] = respell(typed, folder);
  } else if (!arguments.has(kGit)) {
    arguments.options.emplace(kVersion.name, standard_version(arguments.operand, installation));
  } else if (is_local_repository(arguments.text(kGit))) {
    arguments.options[kGit.name] = respell(arguments.text(kGit), folder);
  }
  std::string keys;
  for (const Option& option : {kPath, kGit, kRev, kVersion, kSubdir}) {
    if (!arguments.has(option)) continue;
    keys += message("{} {} = {}", keys.empty() ? "{" : ",", option.name,
                    toml_string(arguments.text(option)));
  }
  return keys + " }";
}

/// A manifest that is a link stays one, and keeps its permissions.
void rewrite(const fs::path& manifest, const std::string& text) {
  const fs::path file = fs::canonical(manifest);
  const fs::perms permissions = fs::status(file).permissions();
  Mln::write_file(file, text);
  fs::permissions(file, permissions);
}

void run_add(const Arguments& arguments, const Installation& installation, Console& console) {
  check_options(arguments);
  const std::string& alias = arguments.operand;
  const fs::path manifest = find_manifest(arguments.text(kProjectOption));
  const std::string source = source_text(arguments, manifest.parent_path(), installation);
  const std::string entry = alias + " = " + source;
  static_cast<void>(read_dependency(parse_toml(entry, "the new entry").require(alias)));
  const ProjectGuard guard(manifest.parent_path(), console);
  rewrite(manifest, with_dependency(read_toml(manifest, manifest.filename()), alias, source));
  console.status("Added", entry);
}

void run_remove(const Arguments& arguments, const Installation&, Console& console) {
  const fs::path manifest = find_manifest(arguments.text(kProjectOption));
  const ProjectGuard guard(manifest.parent_path(), console);
  const Value document = read_toml(manifest, manifest.filename());
  std::vector<std::string> aliases;
  for (const Value& entry : document.table_at("dependencies")) {
    if (aliases.emplace_back(entry.key) != arguments.operand) continue;
    rewrite(manifest, without_dependency(document, entry));
    return console.status("Removed", entry.key);
  }
  Mln::raise(diagnostic(kUnknownAlias, arguments.operand)
                 .with_help(suggestion(arguments.operand, aliases)));
}

}  // namespace

Command add_command() {
  return {"add",
          "Add a dependency, or change its source; with no source, a standard package",
          {kPath, kGit, kRev, kVersion, kSubdir, kProjectOption},
          run_add,
          "<alias>"};
}

Command remove_command() {
  return {"remove", "Remove a dependency", {kProjectOption}, run_remove, "<alias>"};
}

}  // namespace Synps
