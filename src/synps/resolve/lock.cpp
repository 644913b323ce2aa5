#include "synps/resolve/lock.hpp"

#include "base/atomic_file.hpp"
#include "base/mapped_file.hpp"
#include "synps/manifest/value.hpp"

namespace Synps {
namespace {

constexpr std::int64_t kVersion = 1;

std::string text_at(const Value& table, std::string_view key) {
  const Value* value = table.find(key);
  return value != nullptr ? value->string() : "";
}

std::set<std::string> texts_at(const Value& table, std::string_view key) {
  std::set<std::string> texts;
  for (const Value& value : table.array_at(key)) texts.insert(value.string());
  return texts;
}

const std::string& read_commit(const Value& table) {
  const Value& revision = table.require("revision");
  if (!is_commit(revision.string())) revision.reject("is not the full name of a commit");
  return revision.text;
}

LockedPackage read_package(const Value& table) {
  table.check_keys({"name", "version", "source", "location", "subdir", "revision", "hash",
                    "requested", "dependencies"});
  const std::string& source = table.require("source").one_of({"path", "git", "standard"});
  return {.version = table.require("version").string(),
          .source = source,
          .location = table.require("location").string(),
          .subdir = text_at(table, "subdir"),
          .revision = source == "git" ? read_commit(table) : "",
          .hash = source == "git" ? table.require("hash").string() : text_at(table, "hash"),
          .requested = texts_at(table, "requested"),
          .dependencies = texts_at(table, "dependencies")};
}

LockedModel read_model(const Value& table) {
  table.check_keys({"name", "revision", "requested"});
  return {read_commit(table), texts_at(table, "requested")};
}

template <typename Entry>
std::map<std::string, Entry> read_entries(std::span<const Value> tables,
                                          Entry (*read)(const Value&)) {
  std::map<std::string, Entry> entries;
  for (const Value& table : tables) {
    const Value& name = table.require("name");
    if (!entries.emplace(name.string(), read(table)).second) name.reject("appears twice");
  }
  return entries;
}

Lock read_document(const Value& document) {
  const Value& version = document.require("version");
  if (version.integer() < 1) version.reject("must be at least 1");
  if (version.integer() > kVersion) {
    version.place.fail(diagnostic(kLockVersion, version.whole, kVersion),
                       "upgrade `synps`, or delete the lock to resolve anew");
  }
  document.check_keys({"version", "package", "model"});
  return {read_entries(document.array_at("package"), read_package),
          read_entries(document.array_at("model"), read_model)};
}

std::string line(std::string_view key, const std::string& text) {
  return text.empty() ? "" : message("{} = {}\n", key, toml_string(text));
}

std::string line(std::string_view key, const std::set<std::string>& texts) {
  std::string list;
  for (const std::string& text : texts) list += (list.empty() ? "" : ", ") + toml_string(text);
  return list.empty() ? "" : message("{} = [{}]\n", key, list);
}

}  // namespace

std::optional<Lock> read_lock(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file)) return std::nullopt;
  const Mln::MappedFile mapping(file);
  try {
    return read_document(parse_toml(mapping.text(), file.filename()));
  } catch (const Diagnostic& failure) {
    if (failure.number() == kLockVersion.code) throw;
    Mln::raise(diagnostic(kDamagedLock, failure.message())
                   .with_location(failure.location())
                   .with_help("restore it, or run `synps update` to resolve anew"));
  }
}

void write_lock(const std::filesystem::path& file, const Lock& lock) {
  std::string text =
      message("# Written by `synps`. Keep it under version control.\nversion = {}\n", kVersion);
  for (const auto& [name, package] : lock.packages) {
    text += "\n[[package]]\n" + line("name", name) + line("version", package.version) +
            line("source", package.source) + line("location", package.location) +
            line("subdir", package.subdir) + line("revision", package.revision) +
            line("hash", package.hash) + line("requested", package.requested) +
            line("dependencies", package.dependencies);
  }
  for (const auto& [name, model] : lock.models) {
    text += "\n[[model]]\n" + line("name", name) + line("revision", model.revision) +
            line("requested", model.requested);
  }
  Mln::write_file(std::filesystem::weakly_canonical(file), text);
}

bool is_commit(std::string_view text) {
  return text.size() == 40 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace Synps
