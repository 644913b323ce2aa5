#pragma once

// The tables that count only in the root's manifest.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "synps/manifest/source.hpp"
#include "synps/manifest/value.hpp"

namespace Synps {

/// One `[policies."<pattern>"]`. The Compiler overlays them, and checks them against the graphs.
struct Policy {
  std::string pattern;
  Place place;
  std::optional<std::string> dtype;
  std::optional<std::string> device;
  std::optional<std::int64_t> ordinal;
  std::map<std::string, std::string> flags;
  std::optional<std::string> format;  ///< The codec of constants.
};

struct Deployment {
  Placed<std::string> entrypoint_package;
  std::vector<Source> weights;
  std::map<std::string, Source> models;  ///< By graph name.
  std::map<std::string, Source> assets;  ///< By asset name.
  std::vector<Policy> policies;          ///< In file order.
};

/// Checks `document`, the manifest of the root package in the canonical `folder`.
[[nodiscard]] Deployment read_deployment(const Value& document,
                                         const std::filesystem::path& folder);

}  // namespace Synps
