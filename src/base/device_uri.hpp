#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <mln/message.hpp>

namespace Mln {

/// How an artifact records the device that a manifest names.
[[nodiscard]] inline std::string device_uri(std::string_view device, std::int64_t ordinal) {
  if (device == "local") return "local-task://";
  // Vulkan has no portable index.
  return device == "vulkan" ? "vulkan://" : message("{}://{}", device, ordinal);
}

}  // namespace Mln
