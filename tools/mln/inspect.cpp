#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <mln/package.hpp>
#include <mln/runtime/runtime.hpp>
#include <mln/signing.hpp>

#include "base/checked.hpp"
#include "base/size_text.hpp"
#include "commands.hpp"
#include "io.hpp"

namespace Mln::Tool {
namespace {

using Json = nlohmann::json;

std::string_view kind_name(Package::Entrypoint::Kind kind) {
  constexpr std::array<std::string_view, 3> kNames{"wasm", "native", "graph"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::uint64_t weight_bytes(const Package::Contents& contents) {
  std::uint64_t total = 0;
  for (const Package::Graph& graph : contents.graphs) total += graph.weights.size();
  return total;
}

/// The inputs of a fixed size that it updates in place, such as a KV cache.
std::uint64_t state_bytes(const Package::Signature& signature) {
  std::uint64_t total = 0;
  for (const auto& [result, input] : signature.aliases) {
    total += byte_size(signature.inputs[input].shape, signature.inputs[input].dtype).value_or(0);
  }
  return total;
}

/// A graph's signatures are alternatives, so the largest counts.
std::uint64_t state_bytes(const Package::Contents& contents) {
  std::uint64_t total = 0;
  for (const Package::Graph& graph : contents.graphs) {
    std::uint64_t largest = 0;
    for (const auto& signature : graph.signatures) {
      largest = std::max(largest, state_bytes(signature));
    }
    total += largest;
  }
  return total;
}

template <typename Item, typename Convert>
Json json_array(const std::vector<Item>& items, const Convert& convert) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(convert(item));
  return array;
}

Json type_json(const Package::TensorType& type) {
  return {{"dtype", dtype_name(type.dtype)}, {"shape", type.shape}};
}

Json signature_json(const Package::Signature& signature) {
  return {{"inputs", json_array(signature.inputs, type_json)},
          {"results", json_array(signature.results, type_json)},
          {"aliases", json_array(signature.aliases, [](const auto& alias) -> Json {
             return {{"result", alias.first}, {"input", alias.second}};
           })}};
}

Json graph_json(const Package::Graph& graph) {
  const auto device = [](const Package::GraphModule& module) -> Json {
    return {{"device", module.device}, {"cpu", module.cpu}, {"part", module.is_part}};
  };
  const auto parameter = [](const Package::Parameter& each) -> Json {
    return {{"name", each.name},
            {"codec", each.codec},
            {"storage", each.storage},
            {"bytes", each.bytes}};
  };
  return {{"name", graph.name},
          {"path", graph.entrypoint},
          {"signatures", json_array(graph.signatures, signature_json)},
          {"devices", json_array(graph.modules, device)},
          {"parameters", json_array(graph.parameters, parameter)}};
}

Json file_json(const Package::File& file) {
  const Package::Contents& contents = file.contents();
  const Package::Requirements& needs = contents.requirements;
  const std::optional<Package::PublicKey>& signer = file.signer();
  const auto entrypoint = [&](const Package::Entrypoint& entry) -> Json {
    return {{"name", entry.name},
            {"runtime", kind_name(entry.kind)},
            {"module", entry.module},
            {"symbol", entry.symbol},
            {"default", entry.name == contents.default_entrypoint}};
  };
  const auto section = [](const Package::Section& each) -> Json {
    return {{"type", each.type},
            {"name", each.name},
            {"bytes", each.bytes},
            {"optional", each.optional}};
  };
  return {{"name", contents.name},
          {"version", contents.version},
          {"bytes", file.size()},
          {"weight_bytes", weight_bytes(contents)},
          {"state_bytes", state_bytes(contents)},
          {"signer", signer ? Json(Package::key_text(*signer)) : Json()},
          {"requirements",
           {{"runtime_abi", needs.runtime_abi},
            {"native_abi", needs.native_abi},
            {"driver_abi", needs.driver_abi},
            {"platform", needs.platform}}},
          {"entrypoints", json_array(contents.entrypoints, entrypoint)},
          {"graphs", json_array(contents.graphs, graph_json)},
          {"sections", json_array(file.sections(), section)}};
}

std::string file_text(const Package::File& file) {
  std::string text;
  const auto line = [&](std::string_view pattern, const auto&... arguments) {
    text += printable_line(message(pattern, arguments...));
  };
  const Package::Contents& contents = file.contents();
  const Package::Requirements& needs = contents.requirements;
  line("{} {}", contents.name, contents.version);
  line("size: {}", size_text(file.size()));
  line("memory: {} of weights, {} of state for each Session, and each call's temporaries",
       size_text(weight_bytes(contents)), size_text(state_bytes(contents)));
  const std::optional<Package::PublicKey>& signer = file.signer();
  line("signer: {}", signer ? Package::key_text(*signer) : "none");
  line("requires: {}, runtime ABI {}, native ABI {}{}",
       needs.platform.empty() ? "any platform" : needs.platform, needs.runtime_abi,
       needs.native_abi, needs.driver_abi != 0 ? message(", driver ABI {}", needs.driver_abi) : "");

  line("entrypoints:");
  for (const Package::Entrypoint& entry : contents.entrypoints) {
    line("  {} ({}{})", entry.name, kind_name(entry.kind),
         entry.name == contents.default_entrypoint ? ", default" : "");
  }
  for (const Package::Graph& graph : contents.graphs) {
    line("graph {}:", graph.entrypoint);
    for (const Package::Signature& signature : graph.signatures) {
      line("  {} -> {}", types_text(signature.inputs), types_text(signature.results));
    }
    for (const auto& module : graph.modules) {
      line("  {}on {}{}", module.is_part ? "in part " : "", module.device,
           module.cpu.empty() ? "" : " " + module.cpu);
    }
    line("  {} parameters", graph.parameters.size());
  }
  line("sections:");
  for (const Package::Section& section : file.sections()) {
    line("  {} {}", fmt::format("{:<16} {:<10}", section.type, size_text(section.bytes)),
         section.name);
  }
  return text;
}

}  // namespace

void inspect(const std::string& artifact, bool as_json) {
  const Package::File file = Package::File::open(artifact);
  print(as_json ? file_json(file).dump(2) + "\n" : file_text(file));
}

void list_devices(const std::string& configuration) {
  for (const Runtime::Device& device : Runtime({.configuration = configuration}).devices()) {
    const std::string uri = message("{}://{}", device.driver, device.path);
    print(printable_line(fmt::format("{:<16} {}", uri, device.name)));
  }
}

}  // namespace Mln::Tool
