#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mln/sdk/child.hpp>

namespace Mln::Sdk {

class Module;

/// Child modules by name, in the order of insertion. It owns them: a pointer to one is valid until
/// that is erased, or this object is cleared or destroyed.
class Modules {
 public:
  /// The children of `owner`; with none, each is the root of a graph.
  explicit Modules(Module* owner);
  Modules();
  Modules(const Modules&) = delete;
  Modules& operator=(const Modules&) = delete;
  ~Modules();

  /// Names `module` and takes it over. Raises E1002 if `name` is taken, and E1004 for null.
  Module* insert(std::string name, std::unique_ptr<Module> module);

  template <typename M, typename... Args>
  M* insert(std::string name, Args&&... arguments) {
    return static_cast<M*>(
        insert(std::move(name), std::make_unique<M>(std::forward<Args>(arguments)...)));
  }

  /// Raises E1003 if there is no such child.
  [[nodiscard]] Module* at(std::string_view name) const;

  /// Also raises E1004 if the child is not an `M`.
  template <typename M>
  [[nodiscard]] M* at(std::string_view name) const {
    auto* module = dynamic_cast<M*>(at(name));
    if (module == nullptr) refuse_type(name);
    return module;
  }

  /// Calls the child's `forward` at the child's graph path, and then the hooks on its result.
  template <typename M, typename... Args>
  auto forward(Located<std::string_view> name, Args&&... arguments) {
    return Detail::call(*at<M>(name.value), name.where, std::forward<Args>(arguments)...);
  }

  /// Over pairs of a name and a module.
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

  /// Raises E1003 if there is no such child.
  void erase(std::string_view name);
  void clear();

 private:
  [[noreturn]] void refuse_type(std::string_view name) const;

  Module* owner_;
  std::vector<std::pair<std::string, std::unique_ptr<Module>>> entries_;
};

}  // namespace Mln::Sdk
