#include "synps/manifest/variable.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "synps/manifest/source.hpp"
#include "synps/suggestion.hpp"

namespace Synps {
namespace {

using Kind = Value::Kind;

Kind kind_named(const Value& type) {
  const std::string& name = type.one_of({"string", "boolean", "bool", "integer", "int64", "uint32",
                                         "float", "number", "array", "table"});
  if (name == "string") return Kind::String;
  if (name == "boolean" || name == "bool") return Kind::Boolean;
  if (name == "float" || name == "number") return Kind::Float;
  if (name == "array") return Kind::Array;
  return name == "table" ? Kind::Table : Kind::Integer;
}

bool is_number(Kind kind) {
  return kind == Kind::Integer || kind == Kind::Float;
}

bool less(const Value& left, const Value& right) {
  const bool exact = left.kind == Kind::Integer && right.kind == Kind::Integer;
  return exact ? left.whole < right.whole : left.real < right.real;
}

std::optional<Value> read_bound(const Value* bound, Kind kind) {
  if (bound == nullptr) return std::nullopt;
  if (!is_number(kind)) bound->reject("applies only to numbers");
  if (!is_number(bound->kind) || std::isnan(bound->real)) bound->reject("must be a number");
  return *bound;
}

/// Octal escapes have a fixed length, so the next character cannot become part of one.
std::string string_literal(const std::string& text) {
  std::string literal = "\"";
  for (const unsigned char byte : text) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?') {
      literal += static_cast<char>(byte);
    } else {
      literal += message("\\{}{}{}", byte >> 6, (byte >> 3) & 7, byte & 7);
    }
  }
  return literal + '"';
}

}  // namespace

Variable::Variable(const Value& declaration, const std::vector<std::string>& facets)
    : name_(declaration.key), place_(declaration.key_place) {
  if (declaration.kind != Kind::Table) {
    declaration.place.fail(
        diagnostic(kWrongType, declaration.path(), "a table", declaration.description()),
        "write `{ type = \"...\", default = ... }`");
  }
  declaration.check_keys({"type", "default", "required", "min", "max", "define", "facets"});
  const Value& type = declaration.require("type");
  kind_ = kind_named(type);
  is_uint32_ = type.text == "uint32";
  minimum_ = read_bound(declaration.find("min"), kind_);
  maximum_ = read_bound(declaration.find("max"), kind_);
  if (minimum_ && maximum_ && less(*maximum_, *minimum_)) {
    maximum_->reject(message("is below the minimum of {}", minimum_->text));
  }
  if (const Value* required = declaration.find("required")) required_ = required->boolean();
  if (const Value* macro = declaration.find("define")) {
    if (kind_ == Kind::Array || kind_ == Kind::Table) macro->reject("applies only to scalars");
    macro_ = macro->word("_");
    if (macro_[0] >= '0' && macro_[0] <= '9') macro->reject("must not start with a digit");
  }
  for (const Value& facet : declaration.array_at("facets")) {
    if (std::ranges::find(facets, facet.string()) == facets.end()) {
      facet.reject(message("names `{}`, which is not a facet of this package", facet.text),
                   suggestion(facet.text, facets));
    }
    facets_.push_back(facet.text);
  }
  if (const Value* initial = declaration.find("default")) set(*initial);
}

void Variable::set(const Value& value) {
  const Place& place = value.place;
  if (value.kind != kind_ && !(kind_ == Kind::Float && value.kind == Kind::Integer)) {
    place.fail(
        diagnostic(kVariableType, name_, Value{.kind = kind_}.description(), value.description()),
        value.kind == Kind::String ? "write it without quotes"
        : kind_ == Kind::String    ? "put it in quotes"
                                   : "");
  }
  if (!std::isfinite(value.real)) {
    place.fail(diagnostic(kVariableType, name_, "a finite number", value.text));
  }
  const auto refuse = [&](const Error& error, const std::string& bound, std::string_view side) {
    place.fail(diagnostic(error, name_, value.text, bound), message("write {} or {}", bound, side));
  };
  if (minimum_ && less(value, *minimum_)) refuse(kBelowMinimum, minimum_->text, "more");
  if (maximum_ && less(*maximum_, value)) refuse(kAboveMaximum, maximum_->text, "less");
  constexpr std::int64_t kMaxUint32 = std::numeric_limits<std::uint32_t>::max();
  if (is_uint32_ && value.whole < 0) refuse(kBelowMinimum, "0", "more");
  if (is_uint32_ && value.whole > kMaxUint32) {
    refuse(kAboveMaximum, std::to_string(kMaxUint32), "less");
  }
  value_ = value;
}

bool Variable::applies_to(const std::string& facet) const {
  return facets_.empty() || std::ranges::find(facets_, facet) != facets_.end();
}

std::optional<std::string> Variable::definition(const std::string& facet) const {
  if (macro_.empty() || !value_ || !applies_to(facet)) return std::nullopt;
  if (kind_ == Kind::String) return macro_ + "=" + string_literal(expand(*value_));
  if (kind_ == Kind::Boolean) return message("{}={}", macro_, value_->whole);
  // C reads the minus apart from the digits, and those alone fit no signed type.
  if (kind_ == Kind::Integer && value_->whole == std::numeric_limits<std::int64_t>::min()) {
    return message("{}=({}-1)", macro_, value_->whole + 1);
  }
  return macro_ + "=" + value_->text + (value_->kind == kind_ ? "" : ".0");
}

std::vector<Variable> read_variables(std::span<const Value> declarations,
                                     const std::vector<std::string>& facets) {
  std::vector<Variable> variables;
  std::map<std::pair<std::string, std::string>, const Value*> owners;  // By macro and facet.
  for (const Value& declaration : declarations) {
    const Variable& variable = variables.emplace_back(declaration, facets);
    const Value* macro = declaration.find("define");
    for (const std::string& facet : facets) {
      if (macro == nullptr || !variable.applies_to(facet)) continue;
      const auto [owner, is_new] = owners.emplace(std::pair(macro->text, facet), &declaration);
      if (is_new) continue;
      macro->reject(message("is already the macro of `{}`", owner->second->key),
                    "give each variable its own");
    }
  }
  return variables;
}

}  // namespace Synps
