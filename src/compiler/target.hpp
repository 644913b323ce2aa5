#pragma once

#include <string_view>

#include "base/device_uri.hpp"

namespace Mln::Compiler {

/// The kind of code that a module has. An external device runs the CPU's.
enum class Target { Cpu, Vulkan, Cuda };

[[nodiscard]] inline Target target_of(std::string_view device) {
  const std::string_view backend = backend_of(device);
  return backend == "vulkan" ? Target::Vulkan : backend == "cuda" ? Target::Cuda : Target::Cpu;
}

}  // namespace Mln::Compiler
