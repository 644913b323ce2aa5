#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "mlrt/graphrt/vm/native.hpp"

namespace M::GraphRT {

/// Whether `name` is `module.function`, in a module that is not one of IREE's.
[[nodiscard]] bool is_user_name(std::string_view name);

/// The host primitives that bytecode may import, by names such as `hal.fence.await`.
class PrimitiveRegistry {
 public:
  /// Declares that the primitives whose names start with `module` implement its `version`.
  void add_module(std::string module, std::uint32_t version) {
    versions_[std::move(module)] = version;
  }

  template <auto Function>
  void add(std::string_view name) {
    add(name, native<Function>());
  }

  void add(std::string_view name, Native primitive);

  /// Null if there is none.
  [[nodiscard]] const Native* find(std::string_view name) const;

  /// 0 for an unknown module.
  [[nodiscard]] std::uint32_t version_of(std::string_view module) const;

  /// Calls the imports that have a user's name.
  Handler user_handler = nullptr;

 private:
  std::map<std::string, Native, std::less<>> primitives_;
  std::map<std::string, std::uint32_t, std::less<>> versions_;
};

}  // namespace M::GraphRT
