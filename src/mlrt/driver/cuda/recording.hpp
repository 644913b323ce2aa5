#pragma once

#include "mlrt/driver/cuda/stream.hpp"

namespace M::Cuda {

/// The first time, it gives the steps to the stream one by one. If the same kernels run again, each
/// run of them becomes a CUDA graph, of which only the nodes whose arguments change are updated.
[[nodiscard]] std::unique_ptr<Gpu::Recording> create_recording(CudaBackend& backend,
                                                               CudaStream& stream);

}  // namespace M::Cuda
