#include <algorithm>

#include <mln/sdk/orchestration.hpp>

namespace Mln::Sdk {
namespace {

constexpr Error kNameTaken{1002, "there is already an orchestration named `{}`"};
constexpr Error kNoSuchChild{1003, "there is no orchestration named `{}`"};
constexpr Error kOtherType{1004, "orchestration `{}` is not of the type that was asked for"};
constexpr Error kNullChild{1004, "orchestration `{}` is a null pointer"};

auto find(auto& entries, std::string_view name) {
  return std::ranges::find_if(entries, [&](const auto& entry) { return entry.first == name; });
}

}  // namespace

Orchestration* Orchestrations::insert(std::string name, std::unique_ptr<Orchestration> child) {
  if (!child) raise(kNullChild, name);
  if (find(entries_, name) != entries_.end()) raise(kNameTaken, name);
  child->name = name;
  return entries_.emplace_back(std::move(name), std::move(child)).second.get();
}

Orchestration* Orchestrations::at(std::string_view name) const {
  const auto entry = find(entries_, name);
  if (entry == entries_.end()) raise(kNoSuchChild, name);
  return entry->second.get();
}

void Orchestrations::erase(std::string_view name) {
  const auto entry = find(entries_, name);
  if (entry == entries_.end()) raise(kNoSuchChild, name);
  entries_.erase(entry);
}

void Orchestrations::clear() {
  entries_.clear();
}

void Orchestrations::refuse_type(std::string_view name) {
  raise(kOtherType, name);
}

}  // namespace Mln::Sdk
