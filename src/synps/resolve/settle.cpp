#include "synps/resolve/settle.hpp"

#include <algorithm>

#include "artifact/hash.hpp"
#include "base/mapped_file.hpp"
#include "synps/hexadecimal.hpp"
#include "synps/resolve/hub.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

/// A hash of a sequence of texts, each with its length before it.
class ContentHash {
 public:
  void add(std::string_view text) {
    const std::string length = std::to_string(text.size()) + ":";
    for (const std::string_view part : {std::string_view(length), text}) {
      hasher_.add({reinterpret_cast<const std::uint8_t*>(part.data()), part.size()});
    }
  }

  /// Adds the name, kind and contents of each file and link below `folder`, in the order of their
  /// names. Hidden ones and backups are left out, and so is what a build there would leave.
  void add_files(const fs::path& folder, const std::string& prefix) {
    std::vector<fs::directory_entry> entries{fs::directory_iterator(folder), {}};
    std::sort(entries.begin(), entries.end());
    for (const fs::directory_entry& entry : entries) {
      const std::string name = entry.path().filename();
      const std::string path = prefix + name;
      if (name.starts_with('.') || name.ends_with('~') || path == "build" || path == "synps.lock") {
        continue;
      }
      // pip compiles the scripts of the standard packages, to other bytes each time.
      if (name == "__pycache__") continue;
      if (entry.is_symlink()) {
        add("link " + path);
        add(fs::read_symlink(entry).native());
      } else if (entry.is_directory()) {
        add_files(entry, path + "/");
      } else {
        add("file " + path);
        add(Mln::MappedFile(entry.path()).text());
      }
    }
  }

  [[nodiscard]] std::string finish() { return "blake2b:" + hexadecimal(hasher_.finish()); }

 private:
  Mln::Package::Hasher hasher_;
};

/// The sources of a path dependency are there to be edited, so only its manifest counts.
std::string hash_of(const Package& package) {
  ContentHash hash;
  if (package.origin.type == SourceType::Path) {
    hash.add(package.document.canonical());
  } else {
    hash.add_files(package.manifest.folder, "");
  }
  return hash.finish();
}

const char* source_name(SourceType type) {
  if (type == SourceType::Path) return "path";
  return type == SourceType::Git ? "git" : "standard";
}

LockedPackage describe(const Package& package, bool is_root) {
  const Origin& origin = package.origin;
  LockedPackage locked{.version = package.manifest.version,
                       .source = source_name(origin.type),
                       .location = origin.location,
                       .subdir = origin.subdir,
                       .revision = origin.checkout.filename(),
                       .hash = is_root ? "" : hash_of(package),
                       .requested = package.git_requests};
  for (const auto& [alias, below] : package.dependencies) {
    locked.dependencies.insert(below->manifest.name);
  }
  return locked;
}

void check_content(const Package& package, const LockedPackage& now, const Lock& old) {
  const auto found = old.packages.find(package.manifest.name);
  if (now.revision.empty() || found == old.packages.end()) return;
  const LockedPackage& before = found->second;
  if (before.revision != now.revision || before.subdir != now.subdir || before.hash == now.hash) {
    return;
  }
  Mln::raise(
      diagnostic(kContentChanged, package.manifest.name)
          .with_location(package.manifest.folder)
          .with_help(message("delete `{}` to fetch it again; if that does not help, the lock "
                             "was edited",
                             package.origin.checkout)));
}

/// A string of the root's manifest that may name something on the Hub.
struct Mention {
  const Value* value;
  SourceKind kind;
};

/// It reads these apart from the rest of the deployment, whose files need not exist yet.
std::vector<Mention> mentions_in(const Value& document) {
  std::vector<Mention> mentions;
  for (const Value& entry : document.table_at("weights")) {
    mentions.push_back({&entry, SourceKind::Either});
    for (const Value& path : entry.members) mentions.push_back({&path, SourceKind::Either});
  }
  for (const Value& model : document.table_at("models")) {
    mentions.push_back({&model.require("source"), SourceKind::Folder});
  }
  for (const Value& asset : document.table_at("assets")) {
    mentions.push_back({&asset, SourceKind::File});
  }
  std::erase_if(mentions, [](const Mention& m) { return m.value->kind != Value::Kind::String; });
  return mentions;
}

/// The entries of `old` that one of `mentions` named in another environment.
std::map<std::string, LockedModel> still_requested(const Lock& old,
                                                   const std::vector<Mention>& mentions) {
  std::set<std::string> written;
  for (const Mention& mention : mentions) written.insert(mention.value->text);
  std::map<std::string, LockedModel> kept;
  for (auto [name, model] : old.models) {
    std::erase_if(model.requested,
                  [&](const std::string& text) { return !written.contains(text); });
    if (!model.requested.empty()) kept.emplace(name, std::move(model));
  }
  return kept;
}

std::map<std::string, LockedModel> lock_models(const Package& root, const Lock& old,
                                               const Installation& installation,
                                               const ResolveOptions& options, Console& console) {
  const std::vector<Mention> mentions = mentions_in(root.document);
  std::map<std::string, LockedModel> models = still_requested(old, mentions);
  std::map<std::string, Source> unknown;
  for (const auto& [value, kind] : mentions) {
    if (!expand(*value).starts_with(kHubScheme)) continue;
    const Source source = read_source(*value, root.manifest.folder, kind);
    const std::string name = source.hub->snapshot();
    LockedModel& model = models[name];
    if (source.text != value->text) model.requested.insert(value->text);
    if (is_commit(source.hub->revision)) {
      model.revision = source.hub->revision;
    } else if (old.models.contains(name)) {
      model.revision = old.models.at(name).revision;
    } else if (options.locked) {
      refuse_lock_change(message("it has no revision for `{}`", name), &source.place);
    } else {
      unknown.emplace(name, source);
    }
  }
  std::vector<const Source*> sources;
  sources.reserve(unknown.size());
  for (const auto& [name, source] : unknown) sources.push_back(&source);
  const std::vector<std::string> commits =
      resolve_on_hub(sources, options.offline, options.refresh, installation, console);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    models[sources[i]->hub->snapshot()].revision = commits[i];
  }
  return models;
}

/// Empty if there is none.
template <typename Entries>
std::string first_change(const Entries& before, const Entries& now) {
  for (const auto& [name, entry] : now) {
    if (!before.contains(name)) return message("it lacks `{}`", name);
    if (before.at(name) != entry) return message("`{}` has changed", name);
  }
  for (const auto& [name, entry] : before) {
    if (!now.contains(name)) return message("`{}` is no longer used", name);
  }
  return {};
}

/// The standard packages come with `synps`, so no lock can bring back those of an earlier release.
/// Refusing them would break every locked build at each upgrade.
void check_locked(Lock old, Lock now, Console& console) {
  const std::string any_change = first_change(old.packages, now.packages);
  const auto is_standard = [](const auto& entry) { return entry.second.source == "standard"; };
  std::erase_if(old.packages, is_standard);
  std::erase_if(now.packages, is_standard);
  for (const std::string& change :
       {first_change(old.packages, now.packages), first_change(old.models, now.models)}) {
    if (!change.empty()) refuse_lock_change(change);
  }
  console.status("Note", message("the lock is from another release of PLeX ({}): `synps install` "
                                 "brings it up to date",
                                 any_change));
}

template <typename Entries>
void report_revisions(const Entries& before, const Entries& now, Console& console) {
  for (const auto& [name, entry] : now) {
    const std::string old = before.contains(name) ? before.at(name).revision : "";
    if (old.empty() || entry.revision.empty() || old == entry.revision) continue;
    console.status("Updating",
                   message("{} {} -> {}", name, old.substr(0, 8), entry.revision.substr(0, 8)));
  }
}

}  // namespace

Lock settle_lock(const Resolution& resolution, const Installation& installation,
                 const ResolveOptions& options, Console& console) {
  if (options.locked && !resolution.lock) refuse_lock_change("there is none");
  const Lock old = resolution.lock.value_or(Lock{});
  const Package& root = resolution.packages.front();
  Lock lock;
  for (const Package& package : resolution.packages) {
    const LockedPackage& locked = lock.packages[package.manifest.name] =
        describe(package, &package == &root);
    check_content(package, locked, old);
  }
  lock.models = lock_models(root, options.refresh ? Lock{} : old, installation, options, console);
  if (lock == old) return lock;
  if (options.locked) {
    check_locked(old, lock, console);
    return lock;
  }
  write_lock(resolution.lock_file, lock);
  report_revisions(old.packages, lock.packages, console);
  report_revisions(old.models, lock.models, console);
  return lock;
}

}  // namespace Synps
