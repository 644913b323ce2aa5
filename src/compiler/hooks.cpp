#include "compiler/hooks.hpp"

#include "compiler/path_pattern.hpp"

namespace Mln::Compiler {
namespace {

constexpr Error kNotAHook{195, "the export `{}` is not a hook"};
constexpr Error kNoPath{195, "the hook `{}` has no path"};
constexpr Error kUnmatched{2015, "the hook path `{}` matches no module's output"};
constexpr Error kNoResult{2016, "the hook `{}` returned a tensor that nothing computes"};

}  // namespace

void Hooks::add(const Placed<ExportName>& function, const Syn::Package::Export& made,
                const std::optional<Placed<std::string>>& path) {
  if (!made.hook) {
    raise(diagnostic(kNotAHook, function.value)
              .with_location(function.location)
              .with_help("name an export that publishes a `Syn::Compiler::Hook`"));
  }
  if (!path && made.hook->path.empty()) {
    raise(diagnostic(kNoPath, function.value)
              .with_location(function.location)
              .with_help("add `path` to this table"));
  }
  entries_.push_back({function.value.string(), made.hook,
                      path.value_or(Placed<std::string>{made.hook->path, function.location})});
}

Sdk::Tensor Hooks::apply(Sdk::Module& module, const std::string& path,
                         std::span<const Sdk::Tensor> inputs, Sdk::Tensor output) {
  if (entries_.empty() || output.def == nullptr) return output;
  points_.insert(path);
  const auto earlier = root_outputs_.find(path);
  if (earlier != root_outputs_.end() && earlier->second.def == output.def &&
      earlier->second.result == output.result) {
    return output;
  }
  for (Entry& entry : entries_) {
    // A hook may call modules that it matches.
    if (entry.is_running || matched_prefix(entry.pattern.value, path) != path) continue;
    entry.matched.insert(path);
    entry.is_running = true;
    output = entry.hook->forward(module, inputs, std::move(output));
    entry.is_running = false;
    if (output.def == nullptr) raise(diagnostic(kNoResult, entry.function).with_location(path));
  }
  if (module.parent == nullptr) root_outputs_[path] = output;
  return output;
}

std::vector<std::set<std::string>> Hooks::matches() const {
  std::vector<std::set<std::string>> all;
  all.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    if (all.emplace_back(entry.matched).empty()) {
      raise(diagnostic(kUnmatched, entry.pattern.value)
                .with_location(entry.pattern.location)
                .with_help(nearest_paths(entry.pattern.value, points_)));
    }
  }
  return all;
}

}  // namespace Mln::Compiler
