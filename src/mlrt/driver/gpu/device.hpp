#pragma once

#include <mlrt/driver.hpp>

#include "mlrt/driver/gpu/backend.hpp"

namespace M::Gpu {

/// Throws E3402 if any is set: they are all the CPU's.
void refuse_options(std::string_view driver, std::string_view path, const DeviceOptions& options);

[[nodiscard]] std::shared_ptr<Device> create_device(std::unique_ptr<Backend> backend);

}  // namespace M::Gpu
