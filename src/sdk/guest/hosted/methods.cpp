#include "sdk/guest/hosted/methods.hpp"

#include <algorithm>
#include <string_view>

namespace Mln::Sdk::Native::Detail {

std::vector<Method>& exported_methods() {
  static std::vector<Method> methods;
  return methods;
}

void add_methods(std::initializer_list<Method> methods) {
  for (const Method& method : methods) {
    // ENTRYPOINT and ENTRYPOINTS of one type both name its `forward`.
    const bool known = std::ranges::any_of(exported_methods(), [&](const Method& other) {
      return other.object_name == method.object_name && std::string_view(other.name) == method.name;
    });
    if (!known) exported_methods().push_back(method);
  }
}

}  // namespace Mln::Sdk::Native::Detail
