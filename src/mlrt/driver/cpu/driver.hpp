#pragma once

#include <memory>

#include <mlrt/driver.hpp>

namespace M::Cpu {

/// `local-task`: the CPU, on a thread pool.
[[nodiscard]] std::shared_ptr<const Driver> task_driver();

/// `local-sync`: the CPU, on the calling thread alone.
[[nodiscard]] std::shared_ptr<const Driver> sync_driver();

}  // namespace M::Cpu
