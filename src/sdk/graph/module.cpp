#include <mln/sdk/module.hpp>

#include <algorithm>

#include <mln/sdk/functional/source.hpp>
#include <mln/sdk/scope.hpp>

#include "sdk/graph/build_context.hpp"

namespace Mln::Sdk {
namespace {

constexpr Error kDuplicate{1002, "there is already a {} named `{}`"};
constexpr Error kMissing{1003, "there is no {} named `{}`"};
constexpr Error kWrongType{1004, "the module `{}` is not of the type asked for"};
constexpr Error kNoGraph{1005, "an exported module must override `graph` and `specializations`"};

[[noreturn]] void raise_at(const Module* owner, const Diagnostic& failure) {
  raise(owner == nullptr ? failure : failure.with_location(owner->path()));
}

template <typename Entries>
auto find_entry(const Entries& entries, std::string_view name) {
  return std::ranges::find_if(entries, [&](const auto& entry) { return entry.first == name; });
}

template <typename Entries>
auto existing_entry(const Entries& entries, std::string_view name, std::string_view noun,
                    const Module* owner) {
  const auto found = find_entry(entries, name);
  if (found != entries.end()) return found;
  std::string names;
  for (const auto& entry : entries) names += (names.empty() ? "" : ", ") + entry.first;
  raise_at(owner, diagnostic(kMissing, noun, name)
                      .with_help(names.empty() ? "insert it first" : "there are: " + names));
}

std::string checkpoint_key(const Module& module, const std::string& below) {
  const std::optional<std::string>& prefix = module.checkpoint_prefix;
  if (prefix) return prefix->empty() ? below : *prefix + "." + below;
  const std::string key = module.name + "." + below;
  return module.parent == nullptr ? key : checkpoint_key(*module.parent, key);
}

}  // namespace

std::string Module::path() const {
  return parent == nullptr ? name : parent->path() + "." + name;
}

std::string Module::entrypoint() const {
  return path() + ".forward";
}

std::vector<Tensor> Module::graph(std::span<const Tensor> /*inputs*/) {
  raise_at(this, diagnostic(kNoGraph));
}

std::vector<std::vector<Tensor>> Module::specializations() const {
  raise_at(this, diagnostic(kNoGraph));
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

Modules::Modules(Module* owner) : owner_(owner) {}
Modules::Modules() : Modules(nullptr) {}
Modules::~Modules() = default;

Module* Modules::insert(std::string name, std::unique_ptr<Module> module) {
  if (find_entry(entries_, name) != end()) raise_at(owner_, diagnostic(kDuplicate, "module", name));
  module->parent = owner_;
  module->name = name;
  return entries_.emplace_back(std::move(name), std::move(module)).second.get();
}

Module* Modules::at(std::string_view name) const {
  return existing_entry(entries_, name, "module", owner_)->second.get();
}

void Modules::erase(std::string_view name) {
  entries_.erase(existing_entry(entries_, name, "module", owner_));
}

void Modules::clear() {
  entries_.clear();
}

void Modules::refuse_type(std::string_view name) const {
  raise_at(owner_, diagnostic(kWrongType, name));
}

void Parameters::insert(std::string name, Weight weight) {
  if (contains(name)) raise_at(owner_, diagnostic(kDuplicate, "parameter", name));
  entries_.emplace_back(std::move(name), std::move(weight));
}

bool Parameters::contains(std::string_view name) const {
  return find_entry(entries_, name) != end();
}

Tensor Parameters::at(std::string_view name, Source where) const {
  Weight weight = existing_entry(entries_, name, "parameter", owner_)->second;
  if (weight.name.empty()) weight.name = checkpoint_key(*owner_, std::string(name));
  return Operations(message("{}.{}", owner_->path(), name))
      .insert<Functional::Const>({weight, where}, true);
}

}  // namespace Mln::Sdk
