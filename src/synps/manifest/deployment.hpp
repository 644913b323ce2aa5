#pragma once

// The tables that count only in the root's manifest.

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "synps/manifest/policy.hpp"
#include "synps/manifest/source.hpp"
#include "synps/manifest/value.hpp"

namespace Synps {

/// `"<package>:<name>"`
struct Reference {
  std::string package;
  std::string name;
  Place place;

  [[nodiscard]] std::string string() const { return package + ":" + name; }
};

/// One `[[hooks]]`.
struct Hook {
  Reference function;
  Place place;
  std::optional<Placed<std::string>> path;
  std::optional<Placed<std::string>> package;
};

struct Deployment {
  Placed<std::string> entrypoint_package;
  std::vector<Source> weights;
  std::map<std::string, Source> models;  ///< By graph name.
  std::map<std::string, Source> assets;  ///< By asset name.
  std::vector<Policy> policies;          ///< In file order.
  std::vector<Hook> hooks;               ///< In file order.
  std::vector<Link> links;
  std::vector<Placed<std::string>> formats;  ///< The codecs that read checkpoints.
  std::optional<Reference> tuning;
  std::optional<std::string> favor;  ///< Of `[scheduling]`.
  /// `tests.pack`, if it is true.
  std::optional<Place> packs_tests;
};

/// Checks `document`, the manifest of the root package in the canonical `folder`.
[[nodiscard]] Deployment read_deployment(const Value& document,
                                         const std::filesystem::path& folder);

}  // namespace Synps
