#include <mln/sdk/module.hpp>

#include <mln/sdk/functional/source.hpp>
#include <mln/sdk/scope.hpp>

#include "sdk/graph/build_context.hpp"
#include "sdk/graph/registry.hpp"

namespace Mln::Sdk {
namespace {

constexpr Error kNoGraph{1005, "an exported module must override `graph` and `specializations`"};

Registry parameters_of(const Module& owner) {
  return Registry("parameter", owner.path());
}

std::string checkpoint_key(const Module& module, const std::string& below) {
  const std::optional<std::string>& prefix = module.checkpoint_prefix;
  if (prefix) return prefix->empty() ? below : *prefix + "." + below;
  const std::string key = module.name + "." + below;
  return module.parent == nullptr ? key : checkpoint_key(*module.parent, key);
}

}  // namespace

std::string Module::entrypoint() const {
  return path() + ".forward";
}

std::vector<Tensor> Module::graph(std::span<const Tensor> /*inputs*/) {
  raise(diagnostic(kNoGraph).with_location(path()));
}

std::vector<std::vector<Tensor>> Module::specializations() const {
  raise(diagnostic(kNoGraph).with_location(path()));
}

std::vector<std::pair<std::size_t, std::size_t>> Module::aliases() const {
  return {};
}

Tensor Module::apply(Tensor output, std::span<const Tensor> inputs, std::string_view point) {
  Syn::Build::Context* build = Syn::Build::Context::current();
  if (build == nullptr) return output;
  const Scope scope(operations);
  return build->apply_hooks(*this, point.empty() ? path() : message("{}.{}", path(), point), inputs,
                            std::move(output));
}

void Parameters::insert(std::string name, Weight weight) {
  parameters_of(*owner_).add(entries_, std::move(name), std::move(weight));
}

bool Parameters::contains(std::string_view name) const {
  return Registry::find(entries_, name) != end();
}

Tensor Parameters::at(std::string_view name, Source where) const {
  Weight weight = parameters_of(*owner_).existing(entries_, name)->second;
  if (weight.name.empty()) weight.name = checkpoint_key(*owner_, std::string(name));
  return Operations(message("{}.{}", owner_->path(), name))
      .insert<Functional::Const>({weight, where}, true);
}

}  // namespace Mln::Sdk
