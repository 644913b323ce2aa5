#include "compiler/policies.hpp"

#include <algorithm>

#include <mln/error.hpp>

#include "compiler/path_pattern.hpp"

namespace Mln::Compiler {
namespace {

constexpr Error kOnlyOrdinalZero{311, "`{}` accepts only ordinal 0, at the graph path `{}`"};
constexpr Error kFlagConflict{2011, "the backend flag `{}` is `{}` for `{}` but `{}` for `{}`"};
constexpr Error kUnmatched{2012, "the policy pattern `{}` matches no graph path"};
constexpr Error kSchemeTie{2013,
                           "the schemes with `{}` and `{}` fit the weights of `{}` equally well"};
constexpr Error kIdleScheme{2014,
                            "a scheme with the scope `{}` has no effect: only weights are encoded"};

/// By scope and lifetime.
using Schemes = std::map<std::pair<std::string, std::string>, const Placed<Scheme>*>;

Placed<Scheme> scheme_of_weights(const Schemes& schemes, std::string_view path) {
  const auto find = [&](const char* scope, const char* lifetime) {
    const auto found = schemes.find({scope, lifetime});
    return found == schemes.end() ? nullptr : found->second;
  };
  if (const auto* exact = find("constant", "immutable")) return *exact;
  const auto* by_scope = find("constant", "any");
  const auto* by_lifetime = find("any", "immutable");
  if (by_scope != nullptr && by_lifetime != nullptr) {
    raise(diagnostic(kSchemeTie, by_scope->value.format, by_lifetime->value.format, path)
              .with_location(by_lifetime->location)
              .with_help("give one of them `scope = \"constant\"` and `lifetime = \"immutable\"`"));
  }
  for (const auto* scheme : {by_scope, by_lifetime, find("any", "any")}) {
    if (scheme != nullptr) return *scheme;
  }
  return {};
}

std::ptrdiff_t characters_in(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

Policies::Policies(std::vector<PolicyRule> rules) : rules_(std::move(rules)) {
  for (const PolicyRule& rule : rules_) {
    for (const auto& [scheme, location] : rule.schemes) {
      if (scheme.scope == "constant" || scheme.scope == "any") continue;
      warn(diagnostic(kIdleScheme, scheme.scope)
               .with_location(location)
               .with_help("`dtype` sets the type of the other values"));
    }
  }
}

bool Policies::is_root(const PolicyRule& rule) const {
  return &rule == rules_.data() && rule.pattern.find('.') == std::string::npos;
}

std::vector<const PolicyRule*> Policies::rules_for(std::string_view path) const {
  std::vector<const PolicyRule*> covering;
  for (const PolicyRule& rule : rules_) {
    if (is_root(rule) || matched_prefix(rule.pattern, path)) covering.push_back(&rule);
  }
  std::ranges::sort(covering, {}, [&](const PolicyRule* rule) {
    return std::pair(is_root(*rule) ? 0 : characters_in(rule->pattern), rule);
  });
  return covering;
}

PathPolicy Policies::overlay(std::string_view path) const {
  PathPolicy policy;
  const Placed<std::int64_t>* ordinal = nullptr;
  std::optional<std::string> loading;
  Schemes schemes;
  for (const PolicyRule* rule : rules_for(path)) {
    if (rule->dtype) policy.dtype = parse_dtype(*rule->dtype).value();
    if (rule->device) policy.device = *rule->device;
    if (rule->ordinal) ordinal = &*rule->ordinal;
    if (rule->loading) loading = rule->loading;
    if (rule->optimization_barrier) {
      const std::string_view pattern = is_root(*rule) ? "*" : std::string_view(rule->pattern);
      policy.barrier = *rule->optimization_barrier ? matched_prefix(pattern, path).value() : "";
    }
    for (const Placed<Scheme>& scheme : rule->schemes) {
      schemes[{scheme.value.scope, scheme.value.lifetime}] = &scheme;
    }
  }
  if (ordinal != nullptr) policy.ordinal = ordinal->value;
  if (policy.ordinal != 0 && (policy.device == "local" || policy.device == "vulkan")) {
    raise(diagnostic(kOnlyOrdinalZero, policy.device, path)
              .with_location(ordinal->location)
              .with_help("set `ordinal = 0`, or remove the line"));
  }
  policy.weights = scheme_of_weights(schemes, path);
  if (loading) policy.weights.value.is_volatile = loading == "streamed";
  return policy;
}

const PathPolicy& Policies::at(std::string_view path) const {
  const auto found = overlaid_.find(path);
  if (found != overlaid_.end()) return found->second;
  return overlaid_.emplace(path, overlay(path)).first->second;
}

std::map<std::string, std::string> Policies::flags(const std::set<std::string>& paths) const {
  std::map<std::string, std::string> merged;
  std::map<std::string, const PolicyRule*> origins;
  for (const std::string& path : paths) {
    std::map<std::string, const PolicyRule*> deciding;
    for (const PolicyRule* rule : rules_for(path)) {
      for (const auto& [key, value] : rule->flags) deciding[key] = rule;
    }
    for (const auto& [key, rule] : deciding) {
      const std::string& value = rule->flags.at(key);
      const PolicyRule* origin = origins.try_emplace(key, rule).first->second;
      if (merged.try_emplace(key, value).first->second != value) {
        raise(diagnostic(kFlagConflict, key, merged[key], origin->pattern, value, rule->pattern)
                  .with_location(rule->location)
                  .with_help("a graph is compiled as a whole: give the flag one value"));
      }
    }
  }
  return merged;
}

void Policies::check_patterns(const std::set<std::string>& paths) const {
  for (const PolicyRule& rule : rules_) {
    const auto matched = [&](const std::string& path) {
      return matched_prefix(rule.pattern, path).has_value();
    };
    if (!is_root(rule) && std::ranges::none_of(paths, matched)) {
      raise(diagnostic(kUnmatched, rule.pattern)
                .with_location(rule.location)
                .with_help(nearest_paths(rule.pattern, paths)));
    }
  }
}

}  // namespace Mln::Compiler
