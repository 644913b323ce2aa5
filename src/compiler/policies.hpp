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

/// One `[policies."<pattern>"]` table.
struct PolicyRule {
  std::string pattern;
  std::string location;
  std::optional<std::string> dtype;
  std::optional<std::string> device;
  std::optional<std::int64_t> ordinal;
  std::optional<std::string> format;
  std::map<std::string, std::string> flags;
};

/// What the root project decides for each graph path.
class Policies {
 public:
  /// `rules` are in file order. Throws E2010 for a dtype, device or codec that is not supported.
  explicit Policies(std::vector<PolicyRule> rules);

  /// The compute type.
  [[nodiscard]] DType dtype(std::string_view path) const;
  [[nodiscard]] const PanelCodec& codec(std::string_view path) const;

  /// The IREE flags for compiling `paths` together. Throws E2011 if two of them disagree on one.
  [[nodiscard]] std::map<std::string, std::string> flags(const std::set<std::string>& paths) const;

  /// Throws E2012 if a pattern matches none of `paths`.
  void check_patterns(const std::set<std::string>& paths) const;

 private:
  /// The rules that cover `path`, each overlaying the ones before it.
  [[nodiscard]] std::vector<const PolicyRule*> rules_for(std::string_view path) const;
  [[nodiscard]] bool is_root(const PolicyRule& rule) const;

  std::vector<PolicyRule> rules_;
};

}  // namespace Mln::Compiler
