#include "mlrt/driver/gpu/context.hpp"

#include <cstring>
#include <typeinfo>
#include <utility>

#include "mlrt/driver/errors.hpp"

namespace M::Gpu {

/// Also the owner of a host-visible Buffer, which never calls `read` or `write`.
class Context::Allocation final : public DeviceMemory {
 public:
  Allocation(std::shared_ptr<Context> owner, Pool& pool, std::size_t size)
      : context(std::move(owner)), piece(pool.take(size)), pool_(pool) {}
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() override {
    if (!context->backend().is_abandoned()) pool_.give_back(piece.region);
  }

  void read(std::size_t offset, std::span<std::uint8_t> destination) const override {
    read_pieces(offset, destination.size(), [&](std::span<const std::uint8_t> part) {
      std::memcpy(destination.data(), part.data(), part.size());
      destination = destination.subspan(part.size());
    });
  }
  void write(std::size_t offset, std::span<const std::uint8_t> source) override {
    write_pieces(offset, source.size(), [&](std::span<std::uint8_t> part) {
      std::memcpy(part.data(), source.data(), part.size());
      source = source.subspan(part.size());
    });
  }
  void read_pieces(std::size_t offset, std::size_t size, const Drain& drain) const override {
    context->stager().read(piece.region.part(offset, size), drain);
  }
  void write_pieces(std::size_t offset, std::size_t size, const Fill& fill) override {
    context->stager().write(piece.region.part(offset, size), fill);
  }
  bool with_cuda_address(const std::function<void(void*)>& use) const override {
    context->backend().require_usable();
    return context->backend().with_cuda_address(piece.region, use);
  }

  const std::shared_ptr<Context> context;
  const Pool::Piece piece;

 private:
  Pool& pool_;
};

std::shared_ptr<Context> Context::create(std::unique_ptr<Backend> backend) {
  return {new Context(std::move(backend)), [](Context* context) {
            if (!context->backend().is_abandoned()) delete context;
          }};
}

template <typename Action>
auto Context::with_room(const Action& action) {
  try {
    return action();
  } catch (const Mln::Diagnostic& failure) {
    if (failure.number() != DriverErrors::kOutOfDeviceMemory.code) throw;
    device_pool_.release_spares();
    host_pool_.release_spares();
    return action();
  }
}

Stager& Context::stager() {
  with_room([&] { stager_.prepare(); });
  return stager_;
}

Buffer Context::allocate(std::size_t size, MemoryKind kind) {
  const bool is_host_visible = kind == MemoryKind::HostVisible;
  Pool& pool = is_host_visible ? host_pool_ : device_pool_;
  const auto memory =
      with_room([&] { return std::make_shared<Allocation>(shared_from_this(), pool, size); });
  if (is_host_visible) return Buffer::wrap({memory->piece.mapped, size}, memory);
  if (kind == MemoryKind::Zeroed) stager().clear(memory->piece.region);
  return Buffer::on_device(memory, size);
}

std::optional<Region> Context::locate(const Buffer& buffer) const {
  if (buffer.size() == 0) return Region{};
  if (buffer.is_host_visible()) {
    if (backend_->is_abandoned()) return std::nullopt;
    return host_pool_.find(buffer.bytes());
  }
  const DeviceMemory& memory = *buffer.device_memory();
  if (typeid(memory) != typeid(Allocation)) return std::nullopt;
  const auto& allocation = static_cast<const Allocation&>(memory);
  if (allocation.context.get() != this) return std::nullopt;
  return allocation.piece.region.part(buffer.device_offset(), buffer.size());
}

}  // namespace M::Gpu
