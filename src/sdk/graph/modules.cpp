// The tree of modules. Every `Orchestration` has one, so the provider library has this file too.

#include <mln/sdk/module.hpp>

#include "sdk/graph/registry.hpp"

namespace Mln::Sdk {
namespace {

Registry children_of(const Module* owner) {
  return Registry("module", owner == nullptr ? "" : owner->path());
}

}  // namespace

std::string Module::path() const {
  return parent == nullptr ? name : parent->path() + "." + name;
}

Modules::Modules(Module* owner) : owner_(owner) {}
Modules::Modules() : Modules(nullptr) {}
Modules::~Modules() = default;

Module* Modules::insert(std::string name, std::unique_ptr<Module> module) {
  Module* child = children_of(owner_).adopt(entries_, std::move(name), std::move(module));
  child->parent = owner_;
  return child;
}

Module* Modules::at(std::string_view name) const {
  return children_of(owner_).existing(entries_, name)->second.get();
}

void Modules::erase(std::string_view name) {
  entries_.erase(children_of(owner_).existing(entries_, name));
}

void Modules::clear() {
  entries_.clear();
}

void Modules::refuse_type(std::string_view name) const {
  children_of(owner_).refuse_type(name);
}

}  // namespace Mln::Sdk
