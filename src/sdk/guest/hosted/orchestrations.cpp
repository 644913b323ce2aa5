#include <mln/sdk/orchestration.hpp>

#include "sdk/graph/registry.hpp"

namespace Mln::Sdk {
namespace {

Registry children() {
  return Registry("orchestration");
}

}  // namespace

Orchestration* Orchestrations::insert(std::string name, std::unique_ptr<Orchestration> child) {
  return children().adopt(entries_, std::move(name), std::move(child));
}

Orchestration* Orchestrations::at(std::string_view name) const {
  return children().existing(entries_, name)->second.get();
}

void Orchestrations::erase(std::string_view name) {
  entries_.erase(children().existing(entries_, name));
}

void Orchestrations::clear() {
  entries_.clear();
}

void Orchestrations::refuse_type(std::string_view name) {
  children().refuse_type(name);
}

}  // namespace Mln::Sdk
