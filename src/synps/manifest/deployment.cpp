#include "synps/manifest/deployment.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

std::vector<Source> read_weights(const Value& table, const fs::path& folder) {
  table.check_keys({"path", "paths"});
  if (table.members.size() != 1) table.place.fail(diagnostic(kWeightsKeys));
  const Value& entry = table.members[0];
  const std::span<const Value> values = entry.key == "path" ? std::span(&entry, 1) : entry.array();
  if (values.empty()) entry.place.fail(diagnostic(kEmptyWeights, entry.path()));
  std::vector<Source> sources;
  for (const Value& value : values) {
    if (expand(value).empty()) value.place.fail(diagnostic(kEmptyWeights, entry.path()));
    sources.push_back(read_source(value, folder, SourceKind::Either));
  }
  return sources;
}

std::optional<Reference> read_reference(const Value& value) {
  const std::string& text = value.string();
  const std::size_t colon = text.find(':');
  if (colon == 0 || colon == std::string::npos || !is_word(text.substr(colon + 1), "-_")) {
    return std::nullopt;
  }
  return Reference{text.substr(0, colon), text.substr(colon + 1), value.place};
}

Hook read_hook(const Value& table) {
  table.check_keys({"path", "function", "package"});
  const Value* function = table.find("function");
  if (function == nullptr) {
    table.place.fail(diagnostic(kHookWithoutFunction), "add `function = \"<package>:<name>\"`");
  }
  const std::optional<Reference> reference = read_reference(*function);
  if (!reference) function->place.fail(diagnostic(kHookReference, function->text));
  Hook hook{.function = *reference, .place = table.place};
  if (const Value* path = table.find("path")) hook.path = {path->string(), path->place};
  if (const Value* owner = table.find("package")) hook.package = {owner->string(), owner->place};
  return hook;
}

void read_compiler_settings(const Value& document, Deployment& deployment) {
  if (const Value* myelin = document.find("myelin")) {
    myelin->check_keys({"formats", "tuning"});
    for (const Value& format : myelin->array_at("formats")) {
      deployment.formats.push_back({format.string(), format.place});
    }
    if (const Value* tuning = myelin->find("tuning")) {
      deployment.tuning = read_reference(*tuning);
      if (!deployment.tuning) tuning->reject("does not have the form `package:name`");
    }
  }
  if (const Value* scheduling = document.find("scheduling")) {
    scheduling->check_keys({"favor"});
    if (const Value* favor = scheduling->find("favor")) {
      deployment.favor = favor->one_of({"min-memory", "max-concurrency", "debug"});
    }
  }
}

Placed<std::string> read_entrypoint(const Value& document) {
  const Value* table = document.find("entrypoint");
  if (table == nullptr) {
    const Value& name = document.require("package").require("name");
    name.place.fail(diagnostic(kNoEntrypoint),
                    message("add `[entrypoint]` with `package = \"{}\"`", name.text));
  }
  table->check_keys({"package"});
  const Value& package = table->require("package");
  return {package.string(), package.place};
}

}  // namespace

Deployment read_deployment(const Value& document, const fs::path& folder) {
  Deployment deployment;
  deployment.policies = read_policies(document);
  deployment.links = read_links(document);
  read_compiler_settings(document, deployment);
  for (const Value& table : document.array_at("hooks")) {
    deployment.hooks.push_back(read_hook(table));
  }
  if (const Value* weights = document.find("weights")) {
    deployment.weights = read_weights(*weights, folder);
  }
  for (const Value& model : document.table_at("models")) {
    model.check_keys({"source"});
    deployment.models[model.key] = read_source(model.require("source"), folder, SourceKind::Folder);
  }
  for (const Value& asset : document.table_at("assets")) {
    if (asset.kind == Value::Kind::Table && !asset.members.empty()) {
      asset.key_place.fail(
          diagnostic(kWrongType, asset.path(), "a string", asset.description()),
          message("a name with dots needs quotes: `\"{}.{}\"`", asset.key, asset.members[0].key));
    }
    if (asset.key.empty()) asset.reject("needs a name");
    deployment.assets[asset.key] = read_source(asset, folder, SourceKind::File);
  }
  if (const Value* tests = document.find("tests")) {
    tests->check_keys({"pack"});
    const Value* pack = tests->find("pack");
    if (pack != nullptr && pack->boolean()) deployment.packs_tests = pack->place;
  }
  deployment.entrypoint_package = read_entrypoint(document);
  return deployment;
}

}  // namespace Synps
