#include "artifact/metadata.hpp"

#include <type_traits>
#include <utility>

#include <nlohmann/json.hpp>

#include "artifact/validate.hpp"
#include "base/json.hpp"

namespace Mln::Package {
namespace {

using Json = nlohmann::json;

constexpr std::array<std::string_view, 3> kEntrypointKinds{"wasm", "native", "graph"};
constexpr std::size_t kMaxGraphNameBytes = 1024;

// Each `describe` lists the stored fields of one type, for the Writer and the Reader alike.

void describe(auto& io, TensorType& type) {
  io.field("dtype", type.dtype);
  io.field("shape", type.shape);
  io.field("by_value", type.by_value);
}

void describe(auto& io, std::pair<std::size_t, std::size_t>& alias) {
  io.field("result", alias.first);
  io.field("input", alias.second);
}

void describe(auto& io, Stage::Input& input) {
  io.field("value", input.value);
  io.field("by_value", input.by_value);
}

void describe(auto& io, Stage& stage) {
  io.field("device", stage.device);
  io.field("symbol", stage.symbol);
  io.field("inputs", stage.inputs);
  io.field("results", stage.results);
}

void describe(auto& io, Link& link) {
  io.field("source", link.source);
  io.field("target", link.target);
}

void describe(auto& io, Signature& signature) {
  io.field("symbol", signature.symbol);
  io.field("inputs", signature.inputs);
  io.field("results", signature.results);
  io.field("aliases", signature.aliases);
  io.optional_field("stages", signature.stages);
}

void describe(auto& io, Parameter& parameter) {
  io.field("name", parameter.name);
  io.field("codec", parameter.codec);
  io.field("storage", parameter.storage);
  io.field("offset", parameter.offset);
  io.field("bytes", parameter.bytes);
  io.field("volatile", parameter.is_volatile);
}

void describe(auto& io, GraphModule& module) {
  io.field("device", module.device);
  io.field("cpu", module.cpu);
  io.optional_field("part", module.is_part);
  std::string name = (module.is_part ? "part of " : "") + io.owner;
  if (!module.cpu.empty()) name += " for " + module.cpu;
  if (!module.device.starts_with("local-")) name += " on " + module.device;
  io.payload("bytecode", module.bytecode, SectionType::Bytecode, name);
}

void describe(auto& io, Graph& graph) {
  io.field("name", graph.name);
  // The name of each of its sections repeats it.
  if (graph.name.size() > kMaxGraphNameBytes) {
    raise(kInconsistent, message("a graph's name has {} bytes, above the limit of {}",
                                 graph.name.size(), kMaxGraphNameBytes));
  }
  io.owner = graph.name;
  io.field("entrypoint", graph.entrypoint);
  io.field("signatures", graph.signatures);
  io.field("modules", graph.modules);
  io.payload("weights", graph.weights, SectionType::Weights, graph.name);
  io.field("parameters", graph.parameters);
  io.optional_field("links", graph.links);
}

void describe(auto& io, Wasm& wasm) {
  io.field("name", wasm.name);
  io.payload("code", wasm.code, SectionType::Wasm, wasm.name);
  io.payload("precompiled", wasm.precompiled, SectionType::PrecompiledWasm, wasm.name);
}

void describe(auto& io, NamedFile& file) {
  io.field("name", file.name);
  io.payload("contents", file.contents, io.file_type, file.name);
}

void describe(auto& io, Provider& provider) {
  io.field("name", provider.name);
  io.payload("library", provider.library, io.file_type, provider.name);
  io.file_type = SectionType::Library;
  io.field("bundled", provider.bundled);
}

void describe(auto& io, Entrypoint& entrypoint) {
  io.field("name", entrypoint.name);
  io.field("kind", entrypoint.kind);
  io.field("module", entrypoint.module);
  io.field("symbol", entrypoint.symbol);
}

void describe(auto& io, Hook& hook) {
  io.field("route", hook.route);
  io.field("module", hook.module);
}

void describe(auto& io, Requirements& requirements) {
  io.field("runtime_abi", requirements.runtime_abi);
  io.field("native_abi", requirements.native_abi);
  io.field("driver_abi", requirements.driver_abi);
  io.field("platform", requirements.platform);
}

void describe(auto& io, Contents& contents) {
  io.field("name", contents.name);
  io.field("version", contents.version);
  io.field("requirements", contents.requirements);
  io.field("entrypoints", contents.entrypoints);
  io.field("default_entrypoint", contents.default_entrypoint);
  io.field("hooks", contents.hooks);
  io.field("wasm", contents.wasm);
  io.file_type = SectionType::Provider;
  io.field("providers", contents.providers);
  io.file_type = SectionType::Driver;
  io.optional_field("drivers", contents.drivers);
  io.file_type = SectionType::Asset;
  io.field("assets", contents.assets);
  io.field("graphs", contents.graphs);
  io.optional_payload("cases", contents.cases, SectionType::Cases);
}

template <typename T>
constexpr bool kIsVector = false;
template <typename T>
constexpr bool kIsVector<std::vector<T>> = true;

/// What an object's payloads need to know of the objects around it.
struct Surroundings {
  std::vector<StoredSection>& sections;
  std::string owner{};
  SectionType file_type = SectionType::Asset;
};

class Writer : public Surroundings {
 public:
  explicit Writer(Surroundings outer) : Surroundings(std::move(outer)) {}

  template <typename T>
  Json convert(T& value) {
    if constexpr (std::is_same_v<T, DType>) {
      return dtype_name(value);
    } else if constexpr (std::is_same_v<T, Entrypoint::Kind>) {
      return kEntrypointKinds.at(static_cast<std::size_t>(value));
    } else if constexpr (std::is_integral_v<T> || std::is_same_v<T, std::string>) {
      return value;
    } else if constexpr (kIsVector<T>) {
      Json array = Json::array();
      for (auto& element : value) array.push_back(convert(element));
      return array;
    } else {
      Writer inner(static_cast<const Surroundings&>(*this));
      describe(inner, value);
      return std::move(inner.object_);
    }
  }

  void field(const char* key, auto& value) { object_[key] = convert(value); }
  void optional_field(const char* key, auto& value) { field(key, value); }

  void payload(const char* key, const Payload& bytes, SectionType type, const std::string& name) {
    object_[key] = bytes.empty() ? Json() : Json(sections.size());
    if (!bytes.empty()) sections.push_back({type, name, bytes});
  }
  void optional_payload(const char* key, const Payload& bytes, SectionType type) {
    if (!bytes.empty()) payload(key, bytes, type, {});
  }

 private:
  Json object_;
};

class Reader : public Surroundings {
 public:
  Reader(Surroundings outer, const Json& object)
      : Surroundings(std::move(outer)), object_(object) {}

  template <typename T>
  void field(const char* key, T& value) {
    convert(key, at(key), value);
  }

  /// For a field that the first files of this format did not have.
  void optional_field(const char* key, auto& value) {
    if (object_.contains(key)) field(key, value);
  }

  void payload(const char* key, Payload& bytes, SectionType type, const std::string& name) {
    if (at(key).is_null()) return;
    std::size_t index = 0;
    field(key, index);
    // The type decides whether a section was hashed, so code cannot point into the weights.
    expect(key, index < sections.size() && sections[index].type == type);
    sections[index].name = name;
    bytes = sections[index].payload;
  }
  void optional_payload(const char* key, Payload& bytes, SectionType type) {
    if (object_.contains(key)) payload(key, bytes, type, {});
  }

 private:
  static void expect(const char* key, bool valid) {
    if (!valid) raise(kInconsistent, message("the metadata has no valid `{}`", key));
  }

  const Json& at(const char* key) const {
    expect(key, object_.contains(key));
    return object_[key];
  }

  template <typename T>
  void convert(const char* key, const Json& json, T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      expect(key, json.is_string());
      value = json.get<std::string>();
    } else if constexpr (std::is_same_v<T, DType>) {
      const auto dtype = json.is_string() ? parse_dtype(json.get<std::string>()) : std::nullopt;
      expect(key, dtype.has_value());
      value = *dtype;
    } else if constexpr (std::is_same_v<T, Entrypoint::Kind>) {
      std::string name;
      convert(key, json, name);
      const auto* kind = std::ranges::find(kEntrypointKinds, name);
      expect(key, kind != kEntrypointKinds.end());
      value = static_cast<T>(kind - kEntrypointKinds.begin());
    } else if constexpr (std::is_same_v<T, bool>) {
      expect(key, json.is_boolean());
      value = json.get<bool>();
    } else if constexpr (std::is_integral_v<T>) {
      expect(key, json.is_number_unsigned() ? std::in_range<T>(json.get<std::uint64_t>())
                                            : json.is_number_integer() && std::is_signed_v<T>);
      value = json.get<T>();
    } else if constexpr (kIsVector<T>) {
      expect(key, json.is_array());
      for (const Json& element : json) convert(key, element, value.emplace_back());
    } else {
      Reader inner(*this, json);
      describe(inner, value);
    }
  }

  const Json& object_;
};

}  // namespace

std::string write_metadata(const Contents& contents, std::vector<StoredSection>& sections) {
  Contents described = contents;
  const Json json = Writer({sections}).convert(described);
  try {
    return json.dump();
  } catch (const Json::type_error&) {
    raise(diagnostic(kInconsistent, "a name is not valid UTF-8")
              .with_help("look at the file names of the assets"));
  }
}

Contents read_metadata(std::string_view text, std::vector<StoredSection>& sections) {
  const JsonDocument json = parse_json_document(text, "the metadata");
  Reader reader({sections}, *json);
  Contents contents;
  // A newer Runtime's artifact may differ anywhere else, and should not look damaged.
  reader.field("requirements", contents.requirements);
  check_versions(contents.requirements);
  describe(reader, contents);
  return contents;
}

}  // namespace Mln::Package
