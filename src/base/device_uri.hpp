#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <mln/message.hpp>

namespace Mln {

/// Any other backend is an external driver's.
inline constexpr std::array<std::string_view, 3> kBuiltInBackends{"local", "cuda", "vulkan"};

/// Before the name of a kernel primitive, it keeps that call on the CPU, in a graph whose other
/// paths are on an external device. Part of the file format.
inline constexpr std::string_view kLocalKernelPrefix = "local_";

/// The name that manifests have for a URI's device, or for a driver. The two CPU drivers run the
/// same code.
[[nodiscard]] inline std::string_view backend_of(std::string_view uri) {
  const std::string_view driver = uri.substr(0, uri.find("://"));
  return driver == "local-task" || driver == "local-sync" ? "local" : driver;
}

[[nodiscard]] inline bool is_gpu(std::string_view uri) {
  return backend_of(uri) == "vulkan" || backend_of(uri) == "cuda";
}

[[nodiscard]] inline bool is_external_device(std::string_view uri) {
  return std::ranges::count(kBuiltInBackends, backend_of(uri)) == 0;
}

/// How an artifact records the device that a manifest names.
[[nodiscard]] inline std::string device_uri(std::string_view device, std::int64_t ordinal) {
  if (device == "local") return "local-task://";
  // Vulkan has no portable index.
  if (device == "vulkan" || backend_of(device) == "local") return message("{}://", device);
  return message("{}://{}", device, ordinal);
}

/// The backend flag that lists the devices to compile a graph for.
inline constexpr std::string_view kAlternativesFlag = "iree-hal-target-device";

/// The names in its value, such as `local,npu`.
[[nodiscard]] inline std::vector<std::string> split_alternatives(std::string_view list) {
  std::vector<std::string> names(1);
  for (const char letter : list) {
    if (letter == ',') {
      names.emplace_back();
    } else if (letter != ' ') {
      names.back() += letter;
    }
  }
  return names;
}

}  // namespace Mln
