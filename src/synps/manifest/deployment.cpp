#include "synps/manifest/deployment.hpp"

#include <algorithm>
#include <utility>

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

/// The value of an optional key, which is one of `built`, the first of them by default.
std::string read_choice(const Value& table, std::string_view key,
                        const std::vector<std::string>& built, std::vector<std::string> planned) {
  const Value* value = table.find(key);
  if (value == nullptr) return built.front();
  planned.insert(planned.begin(), built.begin(), built.end());
  if (std::ranges::find(built, value->one_of(planned)) == built.end()) {
    value->place.fail(diagnostic(kNotSupported, message("`{} = \"{}\"`", key, value->text)),
                      message("write `{}`", built.front()));
  }
  return value->text;
}

void refuse_if_true(const Value& table, std::string_view key) {
  const Value* value = table.find(key);
  if (value != nullptr && value->boolean()) {
    value->place.fail(diagnostic(kNotSupported, message("`{} = true`", key)), "remove it");
  }
}

/// The format of the scheme that fits constants most closely.
std::optional<std::string> read_format(std::span<const Value> schemes) {
  std::map<std::pair<bool, bool>, const Value*> by_concreteness;
  for (const Value& scheme : schemes) {
    scheme.check_keys({"format", "scope", "lifetime", "update", "volatile"});
    static_cast<void>(scheme.require("format").string());
    const std::string scope =
        read_choice(scheme, "scope", {"constant", "any"}, {"input", "output", "internal"});
    const std::string lifetime =
        read_choice(scheme, "lifetime", {"immutable", "any"}, {"invocation", "session"});
    read_choice(scheme, "update", {"none"}, {"whole", "region"});
    refuse_if_true(scheme, "volatile");
    if (!by_concreteness.emplace(std::pair(scope != "any", lifetime != "any"), &scheme).second) {
      scheme.reject("has two schemes with the same scope and lifetime", "remove one of them");
    }
  }
  if (by_concreteness.empty()) return std::nullopt;
  const auto& [concreteness, best] = *by_concreteness.rbegin();
  if (concreteness == std::pair(true, false) && by_concreteness.contains({false, true})) {
    best->reject("has two schemes that fit constants equally well", "remove one of them");
  }
  return best->require("format").text;
}

void read_backend(const Value& backend, Policy& policy) {
  backend.check_keys({"device", "ordinal", "flags"});
  if (const Value* device = backend.find("device")) policy.device = device->string();
  if (const Value* ordinal = backend.find("ordinal")) {
    if (ordinal->integer() < 0) ordinal->reject("must not be negative");
    policy.ordinal = ordinal->integer();
  }
  for (const Value& flag : backend.table_at("flags")) {
    using Kind = Value::Kind;
    if (flag.kind == Kind::Table || flag.kind == Kind::Array || flag.kind == Kind::Date) {
      flag.reject("must be a string, a number or a boolean");
    }
    policy.flags[flag.key] = flag.kind == Kind::String ? flag.string() : flag.text;
  }
}

Policy read_policy(const Value& table) {
  for (const Value& entry : table.table()) {
    if (entry.kind == Value::Kind::Table && entry.key != "backend" &&
        (entry.members.empty() || entry.members[0].kind == Value::Kind::Table ||
         entry.find("dtype") != nullptr || entry.find("schemes") != nullptr)) {
      entry.key_place.fail(diagnostic(kUnknownKey, entry.path()),
                           message("a pattern with dots needs quotes: `[policies.\"{}.{}\"]`",
                                   table.key, entry.key));
    }
  }
  table.check_keys({"dtype", "backend", "schemes", "optimization_barrier"}, {"loading"});
  refuse_if_true(table, "optimization_barrier");
  Policy policy{.pattern = table.key, .place = table.key_place};
  if (const Value* dtype = table.find("dtype")) {
    policy.dtype =
        dtype->one_of({"f32", "f16", "bf16", "i32", "i16", "i8", "i4", "u32", "u8", "u4"});
  }
  if (const Value* backend = table.find("backend")) read_backend(*backend, policy);
  policy.format = read_format(table.array_at("schemes"));
  return policy;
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
  for (const char* planned : {"myelin", "scheduling", "topology", "hooks"}) {
    if (const Value* table = document.find(planned)) {
      table->key_place.fail(diagnostic(kNotSupported, "`" + table->key + "`"), "remove it");
    }
  }
  Deployment deployment;
  for (const Value& table : document.table_at("policies")) {
    deployment.policies.push_back(read_policy(table));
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
  deployment.entrypoint_package = read_entrypoint(document);
  return deployment;
}

}  // namespace Synps
