#pragma once

// What `Modules`, `Parameters` and `Orchestrations` share: a vector of pairs of a name and a value.

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>

#include <mln/error.hpp>

namespace Mln::Sdk {

/// Finds and adds entries, and words the errors.
class Registry {
 public:
  /// `noun` is what an entry is, and `path` the graph path of the owner, if it has one.
  explicit Registry(std::string_view noun, std::string path = {})
      : noun_(noun), path_(std::move(path)) {}

  [[nodiscard]] static auto find(const auto& entries, std::string_view name) {
    return std::ranges::find_if(entries, [&](const auto& entry) { return entry.first == name; });
  }

  /// Raises E1003, listing the names, if there is none.
  [[nodiscard]] auto existing(const auto& entries, std::string_view name) const {
    const auto found = find(entries, name);
    if (found != entries.end()) return found;
    std::string names;
    for (const auto& entry : entries) names += (names.empty() ? "" : ", ") + entry.first;
    raise(failure(kMissing, name)
              .with_help(names.empty() ? "insert it first" : "there are: " + names));
  }

  /// Raises E1002 if `name` is taken.
  auto& add(auto& entries, std::string name, auto value) const {
    if (find(entries, name) != entries.end()) raise(failure(kTaken, name));
    return entries.emplace_back(std::move(name), std::move(value)).second;
  }

  /// Likewise for a child, which gets the name. Raises E1004 if it is null.
  template <typename Child>
  Child* adopt(auto& entries, std::string name, std::unique_ptr<Child> child) const {
    if (!child) raise(failure(kNull, name));
    child->name = name;
    return add(entries, std::move(name), std::move(child)).get();
  }

  [[noreturn]] void refuse_type(std::string_view name) const { raise(failure(kOtherType, name)); }

 private:
  static constexpr Error kTaken{1002, "another {} is already named `{}`"};
  static constexpr Error kMissing{1003, "there is no {} named `{}`"};
  static constexpr Error kOtherType{1004, "the {} `{}` is not of the type asked for"};
  static constexpr Error kNull{1004, "the {} `{}` is a null pointer"};

  [[nodiscard]] Diagnostic failure(const Error& error, std::string_view name) const {
    return diagnostic(error, noun_, name).with_location(path_);
  }

  std::string_view noun_;
  std::string path_;
};

}  // namespace Mln::Sdk
