#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <mln/dtype.hpp>

#include "compiler/weights/storage.hpp"

namespace Mln::Compiler {

/// A setting, and the manifest line that diagnostics quote for it.
template <typename T>
struct Placed {
  T value;
  std::string location;
};

/// One `[policies."<pattern>"]` table.
struct PolicyRule {
  std::string pattern;
  std::string location;
  std::optional<std::string> dtype;
  std::optional<std::string> device;
  std::optional<Placed<std::int64_t>> ordinal;
  std::optional<bool> optimization_barrier;
  std::optional<std::string> loading;
  std::map<std::string, std::string> flags;
  std::vector<Placed<Scheme>> schemes;
};

/// All the rules that cover one graph path, overlaid.
struct PathPolicy {
  DType dtype = DType::Float32;
  std::string device = "local";
  std::int64_t ordinal = 0;
  /// The path at or above this one that has an optimization barrier around it; empty if none has.
  std::string barrier{};
  /// How weights are stored. It is volatile also if `loading.mode` makes it so.
  Placed<Scheme> weights{};
};

/// What the root project decides for each graph path. For one thread at a time.
class Policies {
 public:
  /// `rules` are in file order. Warns of a scheme that can never apply.
  explicit Policies(std::vector<PolicyRule> rules);

  [[nodiscard]] const std::vector<PolicyRule>& rules() const { return rules_; }

  /// Throws E2013 if two schemes fit weights equally well, and E311 for a bad ordinal.
  [[nodiscard]] const PathPolicy& at(std::string_view path) const;
  /// The compute type.
  [[nodiscard]] DType dtype(std::string_view path) const { return at(path).dtype; }

  /// The IREE flags for compiling `paths` together. Throws E2011 if two of them disagree on one.
  [[nodiscard]] std::map<std::string, std::string> flags(const std::set<std::string>& paths) const;

  /// Throws E2012 if a pattern matches none of `paths`.
  void check_patterns(const std::set<std::string>& paths) const;

 private:
  /// The rules that cover `path`, each overlaying the ones before it.
  [[nodiscard]] std::vector<const PolicyRule*> rules_for(std::string_view path) const;
  [[nodiscard]] PathPolicy overlay(std::string_view path) const;
  [[nodiscard]] bool is_root(const PolicyRule& rule) const;

  std::vector<PolicyRule> rules_;
  // The lowering asks about the same few paths for every operation.
  mutable std::map<std::string, PathPolicy, std::less<>> overlaid_;
};

}  // namespace Mln::Compiler
