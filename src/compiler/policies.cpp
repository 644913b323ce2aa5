#include "compiler/policies.hpp"

#include <algorithm>

#include <mln/error.hpp>

namespace Mln::Compiler {
namespace {

constexpr Error kUnsupported{2010,
                             "the policy for `{}` asks for the {} `{}`, which is not supported"};
constexpr Error kFlagConflict{2011, "the backend flag `{}` is `{}` for `{}` but `{}` for `{}`"};
constexpr Error kUnmatched{2012, "the policy pattern `{}` matches no graph path"};

std::vector<std::string_view> segments(std::string_view path) {
  std::vector<std::string_view> parts;
  for (std::size_t dot = 0; (dot = path.find('.')) != std::string_view::npos;) {
    parts.push_back(path.substr(0, dot));
    path.remove_prefix(dot + 1);
  }
  parts.push_back(path);
  return parts;
}

/// How many leading segments of `pattern` match those of `path`.
std::size_t matching_segments(std::string_view pattern, std::string_view path) {
  const auto wanted = segments(pattern);
  const auto given = segments(path);
  const auto same = [](std::string_view a, std::string_view b) { return a == "*" || a == b; };
  return std::ranges::mismatch(wanted, given, same).in1 - wanted.begin();
}

bool matches(std::string_view pattern, std::string_view path) {
  return matching_segments(pattern, path) == segments(pattern).size();
}

/// Lists the paths that exist where `pattern` stops matching.
std::string nearest_paths(std::string_view pattern, const std::set<std::string>& paths) {
  constexpr std::size_t kMostListed = 8;
  std::size_t best = 0;
  for (const std::string& path : paths) best = std::max(best, matching_segments(pattern, path));
  std::string text;
  std::size_t listed = 0;
  for (const std::string& path : paths) {
    const auto parts = segments(path);
    if (matching_segments(pattern, path) != best || parts.size() > best + 1) continue;
    if (listed++ == kMostListed) return text + ", ...";
    text += (text.empty() ? "the nearest paths are `" : ", `") + path + "`";
  }
  return text;
}

void check_supported(const PolicyRule& rule) {
  const auto refuse = [&](std::string_view what, std::string_view value, const std::string& help) {
    raise(diagnostic(kUnsupported, rule.pattern, what, value)
              .with_location(rule.location)
              .with_help(help));
  };
  if (rule.dtype && parse_dtype(*rule.dtype).value_or(DType::Bool) == DType::Bool) {
    refuse("dtype", *rule.dtype, "set `dtype` to `f32`, `f16`, `bf16` or an integer type");
  }
  if (rule.device && rule.device != "local") {
    refuse("device", *rule.device, "this Compiler has one target: `backend.device = \"local\"`");
  }
  if (rule.ordinal.value_or(0) != 0) {
    refuse("ordinal", message("{}", *rule.ordinal), "`local` has only ordinal 0");
  }
  if (rule.format && find_codec(*rule.format) == nullptr) {
    std::string help = "the codecs are:";
    for (const PanelCodec& codec : panel_codecs()) help += message(" `{}`", codec.name);
    refuse("codec", *rule.format, help);
  }
  for (const auto& [key, value] : rule.flags) {
    // The artifact records each module's device and CPU level, and `load` relies on them.
    const bool retargets = key.starts_with("iree-llvmcpu-target-cpu") ||
                           key == "iree-llvmcpu-target-triple" ||
                           (key == "iree-hal-target-device" && value != "local") ||
                           (key == "iree-hal-local-target-device-backends" && value != "llvm-cpu");
    if (retargets) {
      refuse("flag", key + "=" + value, "remove it: the build picks the target and its CPU levels");
    }
  }
}

}  // namespace

Policies::Policies(std::vector<PolicyRule> rules) : rules_(std::move(rules)) {
  for (const PolicyRule& rule : rules_) check_supported(rule);
}

bool Policies::is_root(const PolicyRule& rule) const {
  return &rule == rules_.data() && segments(rule.pattern).size() == 1;
}

std::vector<const PolicyRule*> Policies::rules_for(std::string_view path) const {
  std::vector<const PolicyRule*> covering;
  for (const PolicyRule& rule : rules_) {
    if (is_root(rule) || matches(rule.pattern, path)) covering.push_back(&rule);
  }
  std::ranges::sort(covering, {}, [&](const PolicyRule* rule) {
    return std::pair(is_root(*rule) ? 0 : rule->pattern.size(), rule);
  });
  return covering;
}

DType Policies::dtype(std::string_view path) const {
  std::string name = "f32";
  for (const PolicyRule* rule : rules_for(path)) name = rule->dtype.value_or(name);
  return parse_dtype(name).value();
}

const PanelCodec& Policies::codec(std::string_view path) const {
  std::string format = "f32";
  for (const PolicyRule* rule : rules_for(path)) format = rule->format.value_or(format);
  return *find_codec(format);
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
    const auto matched = [&](const std::string& path) { return matches(rule.pattern, path); };
    if (!is_root(rule) && std::ranges::none_of(paths, matched)) {
      raise(diagnostic(kUnmatched, rule.pattern)
                .with_location(rule.location)
                .with_help(nearest_paths(rule.pattern, paths)));
    }
  }
}

}  // namespace Mln::Compiler
