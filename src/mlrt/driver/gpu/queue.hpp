#pragma once

#include "mlrt/driver/gpu/context.hpp"

namespace M::Gpu {

/// `submit` never waits for the device. It launches the work itself if the queue is idle and the
/// waits are reached; otherwise it leaves that to a thread, which is started on first need.
[[nodiscard]] std::unique_ptr<Queue> create_queue(Context& context);

}  // namespace M::Gpu
