#pragma once

#include "mlrt/driver/gpu/backend.hpp"
#include "mlrt/driver/gpu/pool.hpp"
#include "mlrt/driver/gpu/primitive_kernels.hpp"
#include "mlrt/driver/gpu/stager.hpp"

namespace M::Gpu {

/// An open GPU and its memory. The Device and each of its Buffers keep it alive, and any thread may
/// use it.
class Context : public std::enable_shared_from_this<Context> {
 public:
  [[nodiscard]] static std::shared_ptr<Context> create(std::unique_ptr<Backend> backend);

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] PrimitiveKernels& primitive_kernels() { return primitive_kernels_; }

  [[nodiscard]] Buffer allocate(std::size_t size, MemoryKind kind);
  /// Where `buffer` is, if this device can reach it. An empty one is anywhere.
  [[nodiscard]] std::optional<Region> locate(const Buffer& buffer) const;

 private:
  class Allocation;

  explicit Context(std::unique_ptr<Backend> backend) : backend_(std::move(backend)) {}

  /// Calls `action`, and once more with nothing kept spare if it runs out of memory: on an
  /// integrated GPU, both pools and the staging memory come from one heap.
  template <typename Action>
  auto with_room(const Action& action);

  [[nodiscard]] Stager& stager();

  std::unique_ptr<Backend> backend_;
  Pool device_pool_{*backend_, false};
  Pool host_pool_{*backend_, true};
  Stager stager_{*backend_};
  PrimitiveKernels primitive_kernels_{*backend_};
};

}  // namespace M::Gpu
