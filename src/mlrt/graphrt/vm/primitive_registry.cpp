#include "mlrt/graphrt/vm/primitive_registry.hpp"

namespace M::GraphRT {

bool is_user_name(std::string_view name) {
  const std::string_view module = name.substr(0, name.find('.'));
  return !module.empty() && module.size() + 1 < name.size() && module != "hal" &&
         module != "io_parameters";
}

void PrimitiveRegistry::add(std::string_view name, Native primitive) {
  primitives_.insert_or_assign(std::string(name), std::move(primitive));
}

const Native* PrimitiveRegistry::find(std::string_view name) const {
  const auto found = primitives_.find(name);
  return found != primitives_.end() ? &found->second : nullptr;
}

std::uint32_t PrimitiveRegistry::version_of(std::string_view module) const {
  const auto found = versions_.find(module);
  return found != versions_.end() ? found->second : 0;
}

}  // namespace M::GraphRT
