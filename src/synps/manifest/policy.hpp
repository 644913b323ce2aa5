#pragma once

// `[policies]` and `[[topology.links]]`: how each graph path is stored, and where it runs.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "synps/manifest/value.hpp"

namespace Synps {

/// One `[[policies."<pattern>".schemes]]`, with its defaults filled in.
struct Scheme {
  Placed<std::string> format;
  std::string scope;
  std::string lifetime;
  std::string update;
  bool is_volatile = false;
};

/// One `[policies."<pattern>"]`. The Compiler overlays them, and checks them against the graphs.
struct Policy {
  std::string pattern;
  Place place;
  std::optional<std::string> dtype;
  std::optional<Placed<std::string>> device;
  std::optional<Placed<std::int64_t>> ordinal;
  std::map<std::string, Placed<std::string>> flags;
  std::optional<bool> optimization_barrier;
  std::optional<std::string> loading_mode;
  std::vector<Scheme> schemes;
};

/// One `[[topology.links]]`.
struct Link {
  struct End {
    Placed<std::string> device;
    Placed<std::int64_t> ordinal;
  };
  End source;
  End target;
  bool transparent_access = false;
  bool unified_memory = false;
};

/// In file order.
[[nodiscard]] std::vector<Policy> read_policies(const Value& document);
[[nodiscard]] std::vector<Link> read_links(const Value& document);

}  // namespace Synps
