#include "synps/manifest/dependency.hpp"

#include <algorithm>

namespace Synps {
namespace {

namespace fs = std::filesystem;

const std::string& read_filled(const Value& value) {
  if (value.string().empty()) value.reject("is empty");
  return value.text;
}

/// Refuses what Git would read as an option, a refspec or an expression.
const std::string& read_revision(const Value& value) {
  const std::string& name = read_filled(value);
  const auto is_special = [](unsigned char byte) {
    return byte <= ' ' || std::string_view("~^:?*[\\{\x7F").find(byte) != std::string_view::npos;
  };
  if (name[0] == '-' || name[0] == '+' || name.find("..") != std::string::npos ||
      std::ranges::any_of(name, is_special)) {
    value.reject(message("cannot be {}", toml_string(name)), "name a branch, a tag or a commit");
  }
  return name;
}

void read_git(const Value& entry, Dependency& dependency) {
  const Value& url = entry.require("git");
  dependency.type = SourceType::Git;
  dependency.location = read_filled(url);
  if (url.text[0] == '-') url.reject("must not start with `-`", "write `./` before such a folder");
  dependency.reference = "HEAD";
  if (const Value* tag = entry.find("version")) {
    dependency.reference = "refs/tags/" + read_revision(*tag);
  }
  if (const Value* rev = entry.find("rev")) dependency.reference = read_revision(*rev);
  dependency.subdir.place = entry.key_place;
  if (const Value* subdir = entry.find("subdir")) {
    dependency.subdir = {read_filled(*subdir), subdir->place};
    const fs::path folder = fs::path(subdir->text).lexically_normal();
    if (folder.is_absolute() || *folder.begin() == "..") {
      subdir->place.fail(diagnostic(kLeavesCheckout, subdir->text),
                         "name a folder relative to the repository's top");
    }
  }
}

}  // namespace

Dependency read_dependency(const Value& entry) {
  if (!is_word(entry.key, "-_")) {
    entry.key_place.fail(diagnostic(kInvalidValue, entry.key, "is not a valid alias"),
                         "use only ASCII letters, digits and `-_`");
  }
  Dependency dependency{.alias = entry.key, .place = entry.key_place, .location = entry.key};
  if (entry.kind == Value::Kind::String) {
    dependency.version = read_filled(entry);
    return dependency;
  }
  entry.check_keys({"path", "git", "rev", "version", "subdir"});
  const Value* path = entry.find("path");
  for (const char* key : {"git", "version"}) {
    if (path == nullptr || entry.find(key) == nullptr) continue;
    entry.find(key)->key_place.fail(diagnostic(kAmbiguousSource, entry.key, key),
                                    "remove one of them");
  }
  if (entry.find("git") != nullptr) {
    read_git(entry, dependency);
    return dependency;
  }
  for (const char* key : {"rev", "subdir"}) {
    if (const Value* stray = entry.find(key)) {
      stray->key_place.fail(diagnostic(kNeedsGit, stray->path()), "add `git`, or remove it");
    }
  }
  if (path != nullptr) {
    dependency.type = SourceType::Path;
    dependency.location = read_filled(*path);
  } else if (const Value* version = entry.find("version")) {
    dependency.version = read_filled(*version);
  } else {
    entry.place.fail(diagnostic(kNoDependencySource, entry.key),
                     "`version` alone names a standard package");
  }
  return dependency;
}

}  // namespace Synps
