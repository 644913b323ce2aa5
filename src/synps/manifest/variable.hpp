#pragma once

#include <optional>
#include <string>
#include <vector>

#include "synps/manifest/value.hpp"

namespace Synps {

/// An entry of `[package.variables]`.
class Variable {
 public:
  /// `facets` are the names of the declaring package's facets.
  Variable(const Value& declaration, const std::vector<std::string>& facets);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] bool lacks_required_value() const { return required_ && !value_; }

  /// Replaces the default. Throws if `value` has the wrong type or is out of range.
  void set(const Value& value);

  [[nodiscard]] bool applies_to(const std::string& facet) const;
  /// `MACRO=literal`, if the variable has a value and passes it to the sources of `facet`.
  [[nodiscard]] std::optional<std::string> definition(const std::string& facet) const;

 private:
  std::string name_;
  Place place_;
  Value::Kind kind_;
  bool is_uint32_;
  bool required_ = false;
  std::optional<Value> minimum_;
  std::optional<Value> maximum_;
  std::optional<Value> value_;
  std::string macro_;
  std::vector<std::string> facets_;
};

/// Checks the entries of `[package.variables]`, of a package with these facets.
[[nodiscard]] std::vector<Variable> read_variables(std::span<const Value> declarations,
                                                   const std::vector<std::string>& facets);

}  // namespace Synps
