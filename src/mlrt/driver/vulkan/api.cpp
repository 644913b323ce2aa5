#include "mlrt/driver/vulkan/api.hpp"

#include <mln/message.hpp>

namespace M::Vulkan {
namespace {

std::string result_name(VkResult result) {
  switch (result) {
#define MLN_CASE(name) \
  case name:           \
    return #name;
    MLN_CASE(VK_ERROR_OUT_OF_HOST_MEMORY)
    MLN_CASE(VK_ERROR_OUT_OF_DEVICE_MEMORY)
    MLN_CASE(VK_ERROR_INITIALIZATION_FAILED)
    MLN_CASE(VK_ERROR_DEVICE_LOST)
    MLN_CASE(VK_ERROR_MEMORY_MAP_FAILED)
    MLN_CASE(VK_ERROR_LAYER_NOT_PRESENT)
    MLN_CASE(VK_ERROR_INCOMPATIBLE_DRIVER)
    MLN_CASE(VK_ERROR_TOO_MANY_OBJECTS)
    MLN_CASE(VK_ERROR_UNKNOWN)
#undef MLN_CASE
    default:
      return std::to_string(result);
  }
}

}  // namespace

std::string describe(const char* call, VkResult result) {
  return Mln::message("`{}` returned {}", call, result_name(result));
}

}  // namespace M::Vulkan
