#pragma once

// What a fuzzer and the writer of its seeds must agree on.

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <mln/package.hpp>

#include "artifact/hash.hpp"
#include "fuzz/harness.hpp"
#include "runtime/state/table.hpp"

namespace Fuzz {

inline Mln::Package::Hash hash_of(Bytes bytes) {
  Mln::Package::Hasher hasher;
  hasher.add(bytes);
  return hasher.finish();
}

/// An artifact with one of everything.
inline Mln::Package::Contents sample_contents() {
  using namespace Mln::Package;
  const Payload bytes = Payload::copy(std::string(200, 'x'));
  const TensorType rows{Mln::DType::Float16, {-1, 2}};
  const std::vector<Stage> stages{{"vulkan://", "first", {{0}, {1, true}}, {3}},
                                  {"local-task://", "second", {{3}}, {2}}};
  const Graph graph{
      .name = "net",
      .entrypoint = "net.forward",
      .signatures = {{"main", {rows, {Mln::DType::Int32, {}, true}}, {rows}, {{0, 0}}, stages}},
      .modules = {{"vulkan://", "", bytes, true}, {"local-task://", "x86-64", {}, true}},
      .weights = bytes,
      .parameters = {{"net.w", "q8", "packed", 64, 4}},
      .links = {{"vulkan://", "local-task://"}}};
  return {.name = "app",
          .version = "1.0.0",
          .graphs = {graph},
          .wasm = {{"flow", bytes, bytes}},
          .providers = {{"text", bytes, {{"libz.so.1", bytes}}}},
          .assets = {{"é", bytes}},
          .entrypoints = {{"app", Entrypoint::Kind::Wasm, "flow", "forward"},
                          {"net", Entrypoint::Kind::Graph, "net", ""}},
          .default_entrypoint = "app",
          .hooks = {{"net.forward", "flow"}},
          .drivers = {{"npu", bytes, {}}},
          .cases = bytes};
}

/// Those of the Session that saves and restores.
inline std::set<Mln::ArtifactDigest> sample_artifacts() {
  return {{1}, {2}};
}

/// The first byte of an input of the serialization fuzzer.
enum class Serialized : std::uint8_t { Value, Cases, Array };

enum class Color : std::uint16_t { Red };

/// Has every kind of type that the serialization knows.
using SampleValue =
    std::tuple<std::string, Color, std::vector<double>, std::vector<std::string>,
               std::array<std::vector<std::int16_t>, 2>,
               std::vector<std::pair<std::uint8_t, std::vector<std::tuple<float, std::tuple<>>>>>>;

}  // namespace Fuzz
