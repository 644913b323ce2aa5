#pragma once

// Request flow, built to Wasm. A native facet can have an `Orchestration` too, but no `modules`.

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mln/buffer.hpp>
#include <mln/error.hpp>
#include <mln/runtime/runtime.hpp>
#include <mln/sdk/modules.hpp>
#include <mln/sdk/native/entrypoint.hpp>
#include <mln/sdk/native/import.hpp>

namespace Mln::Sdk {

class Orchestration;

/// Child orchestrations by name, in the order of insertion. It owns them, as `Modules` does.
class Orchestrations {
 public:
  /// Names `child` and takes it over. Raises E1002 if `name` is taken, and E1004 for null.
  Orchestration* insert(std::string name, std::unique_ptr<Orchestration> child);

  template <typename O, typename... Args>
  O* insert(std::string name, Args&&... arguments) {
    return static_cast<O*>(
        insert(std::move(name), std::make_unique<O>(std::forward<Args>(arguments)...)));
  }

  /// Raises E1003 if there is no such child.
  [[nodiscard]] Orchestration* at(std::string_view name) const;

  /// Also raises E1004 if the child is not an `O`.
  template <typename O>
  [[nodiscard]] O* at(std::string_view name) const {
    auto* child = dynamic_cast<O*>(at(name));
    if (child == nullptr) refuse_type(name);
    return child;
  }

  /// Over pairs of a name and an orchestration.
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

  /// Raises E1003 if there is no such child.
  void erase(std::string_view name);
  void clear();

 private:
  [[noreturn]] static void refuse_type(std::string_view name);

  std::vector<std::pair<std::string, std::unique_ptr<Orchestration>>> entries_;
};

/// One step of an application. `ENTRYPOINT(Type);` makes a subclass the module's entrypoint.
///
///     struct Echo : Mln::Sdk::Orchestration {
///       Mln::Buffer forward(Mln::Runtime::Session&, Mln::Buffer input) override { return input; }
///     };
///     ENTRYPOINT(Echo);
class Orchestration {
 public:
  virtual ~Orchestration() = default;

  /// The host gets the result unless this emitted something. `Mln::raise` fails the invocation.
  virtual Buffer forward(Runtime::Session& session, Buffer input) = 0;

  std::string name;
  Modules modules;
  Orchestrations orchestrations;
};

}  // namespace Mln::Sdk
