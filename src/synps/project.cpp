#include "synps/project.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "base/system_error.hpp"
#include "synps/resolve/settle.hpp"
#include "synps/suggestion.hpp"

namespace Synps {

namespace fs = std::filesystem;

fs::path find_manifest(const fs::path& named) {
  if (!named.empty()) {
    const fs::path file = fs::is_directory(named) ? named / kManifestName : named;
    if (!fs::is_regular_file(file)) {
      Mln::raise(diagnostic(kManifestNotFound, file)
                     .with_help("`--project` names a manifest, or the folder that has one"));
    }
    return path_in(fs::current_path(), file);
  }
  for (fs::path folder = fs::current_path();; folder = folder.parent_path()) {
    if (fs::exists(folder / kManifestName)) return folder / kManifestName;
    if (folder == folder.root_path()) break;
  }
  Mln::raise(
      diagnostic(kNoManifest, fs::current_path())
          .with_help(
              "go to a project's folder, pass `--project <file>`, or run `synps new <name>`"));
}

ProjectGuard::ProjectGuard(const fs::path& folder, Console& console)
    : folder_(::open(folder.c_str(), O_RDONLY | O_DIRECTORY)) {
  if (folder_ && ::flock(folder_.get(), LOCK_EX | LOCK_NB) == 0) return;
  if (folder_ && errno == EWOULDBLOCK) {
    console.status("Waiting", "for another build of this project");
    if (::flock(folder_.get(), LOCK_EX) == 0) return;
  }
  Mln::raise(kFileSystem, folder, Mln::system_error_text());
}

ProjectGuard::~ProjectGuard() {
  ::flock(folder_.get(), LOCK_UN);
}

Project::Project(const fs::path& manifest, const Installation& installation,
                 const ResolveOptions& options, Console& console)
    : resolution_(resolve(manifest, installation, options, console)),
      deployment_(read_deployment(root().document, folder())) {
  const Value* layout = root().document.find("layout");
  if (const Value* assets = layout != nullptr ? layout->find("assets") : nullptr) {
    static_cast<void>(read_folder(*assets, folder()));
  }
  choose_entry();
  lock_ = settle_lock(resolution_, installation, options, console);
}

std::string Project::spell(const fs::path& path) const {
  const fs::path relative = path.lexically_relative(folder());
  const bool is_plain = std::ranges::all_of(
      path.native(), [](char c) { return c >= ' ' && c <= '~' && c != '=' && c != '\\'; });
  if (*relative.begin() == ".." && is_plain) return path;
  const bool looks_like_option = relative.native().find_first_of("-@=") == 0;
  return looks_like_option ? "." / relative : relative;
}

void Project::choose_entry() {
  const auto& [name, place] = deployment_.entrypoint_package;
  if (name == root().manifest.name) {
    entry_ = &root();
  } else if (root().dependencies.contains(name)) {
    entry_ = root().dependencies.at(name);
  } else {
    std::vector<std::string> valid = aliases_of(root());
    valid.push_back(root().manifest.name);
    place.fail(diagnostic(kUnknownEntryPackage, name), suggestion(name, valid));
  }
}

}  // namespace Synps
