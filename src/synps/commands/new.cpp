// `new` and `init`.

#include <algorithm>

#include "base/atomic_file.hpp"
#include "base/mapped_file.hpp"
#include "synps/commands/commands.hpp"
#include "synps/files.hpp"
#include "synps/manifest/edit.hpp"
#include "synps/resolve/resolution.hpp"
#include "synps/scratch_folder.hpp"
#include "synps/suggestion.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

constexpr Option kTemplate{"template", "NAME", "The example to start from (default: hello)"};
constexpr Option kName{"name", "NAME", "The package's name (default: the folder's)"};

constexpr std::string_view kBareManifest = R"([package]
name = {}
version = "0.1.0"

[entrypoint]
package = {}

[build.orchestration]
toolchain = "cpp"
)";

/// The manifest that reads back `name` as it is shows that it is UTF-8.
bool is_text(const std::string& name) {
  try {
    return parse_toml("name = " + toml_string(name), "").require("name").text == name;
  } catch (const Diagnostic&) {
    return false;
  }
}

std::string package_name(const Arguments& arguments, const fs::path& folder,
                         const Installation& installation) {
  std::string name = arguments.has(kName) ? arguments.text(kName) : folder.filename().native();
  if (!is_package_name(name) || !is_text(name)) {
    misuse(message("a package cannot be named `{}`", name),
           "pass `--name` with only letters, digits, `-` and `_`");
  }
  if (std::ranges::count(standard_package_names(installation), name) != 0) {
    misuse(message("`{}` is the name of a standard package", name), "pass `--name` with another");
  }
  return name;
}

fs::path find_template(const Arguments& arguments, const Installation& installation) {
  // Every example is one, so none may need anything beside its own folder.
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(installation.templates)) {
    if (fs::exists(entry.path() / kManifestName)) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  const std::string chosen = arguments.has(kTemplate) ? arguments.text(kTemplate) : "hello";
  if (std::ranges::count(names, chosen) == 0) {
    misuse(message("there is no template `{}`", chosen), suggestion(chosen, names));
  }
  return installation.templates / chosen;
}

std::string renamed_manifest(const fs::path& file, const std::string& name) {
  const Value original = read_toml(file, file);
  const Value& old_name = original.require("package").require("name");
  const std::string text = with_value(old_name, toml_string(name));
  const Value renamed = parse_toml(text, file);
  const Value& entry = renamed.require("entrypoint").require("package");
  return entry.text == old_name.text ? with_value(entry, toml_string(name)) : text;
}

void copy_template(const fs::path& source, const fs::path& folder, const std::string& name) {
  for (const char* layout : {"src", "include", "assets"}) fs::create_directories(folder / layout);
  for (const fs::path& file : files_below(source)) {
    const fs::path relative = file.lexically_relative(source);
    if (*relative.begin() == "build" || relative == "synps.lock") continue;
    // pip compiles every script that it installs.
    if (relative.parent_path().filename() == "__pycache__") continue;
    fs::create_directories((folder / relative).parent_path());
    Mln::write_file(folder / relative, Mln::MappedFile(file).text());
  }
  Mln::write_file(folder / kManifestName, renamed_manifest(source / kManifestName, name));
  Mln::write_file(folder / ".gitignore", "/build/\n");
}

void refuse_to_replace(const fs::path& path, const std::string& help) {
  if (!fs::exists(fs::symlink_status(path))) return;
  Mln::raise(diagnostic(kAlreadyExists, path).with_help(help));
}

void run_new(const Arguments& arguments, const Installation& installation, Console& console) {
  fs::path folder = arguments.operand;
  if (!folder.has_filename()) folder = folder.parent_path();
  refuse_to_replace(folder, "choose another name, or run `synps init` in that folder");
  const std::string name = package_name(arguments, folder, installation);
  const fs::path source = find_template(arguments, installation);
  const ScratchFolder scratch(fs::absolute(folder).parent_path());
  copy_template(source, scratch.path() / "project", name);
  fs::rename(scratch.path() / "project", folder);
  console.status("Created", message("package `{}` in {}/", name, folder));
}

void run_init(const Arguments& arguments, const Installation& installation, Console& console) {
  refuse_to_replace(kManifestName, "this folder is a package already");
  const std::string name = toml_string(package_name(arguments, fs::current_path(), installation));
  Mln::write_file(std::string(kManifestName), message(kBareManifest, name, name));
  console.status("Created", kManifestName);
}

}  // namespace

Command new_command() {
  return {"new",
          "Make a project that builds and runs as it is",
          {kTemplate, kName},
          run_new,
          "<folder>"};
}

Command init_command() {
  return {"init", "Write a manifest in this folder", {kName}, run_init};
}

}  // namespace Synps
