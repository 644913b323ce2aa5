#pragma once

#include <mutex>

#include "mlrt/driver/gpu/backend.hpp"

namespace M::Gpu {

/// Moves bytes to and from device memory through two host-visible Blocks: the host copies to or
/// from one while the device works on the other. Any thread may call, and each call returns when
/// its work has ended. Call `prepare` first.
class Stager {
 public:
  explicit Stager(Backend& backend) : backend_(backend) {}

  /// Makes all that a transfer needs, unless it exists.
  void prepare();

  /// The callbacks must not start a transfer on this device.
  void read(const Region& source, const DeviceMemory::Drain& drain);
  void write(const Region& target, const DeviceMemory::Fill& fill);
  /// `target` is made of whole words.
  void clear(const Region& target);

 private:
  struct Leg {
    void start(Step::Kind kind, std::initializer_list<Region> regions,
               std::initializer_list<std::uint32_t> constants = {});
    void wait();

    std::unique_ptr<Block> memory;
    std::unique_ptr<Recording> recording;
    Batch batch;
    bool is_running = false;
  };

  /// Calls `work` under the lock, and leaves nothing running.
  template <typename Work>
  void transfer(const Work& work);
  /// For the piece of a transfer that starts at `offset`. It has ended its last piece.
  Leg& leg_at(std::uint64_t offset);

  Backend& backend_;
  std::mutex mutex_;
  std::unique_ptr<Stream> stream_;
  std::array<Leg, 2> legs_;
  std::atomic<bool> is_prepared_{false};
};

}  // namespace M::Gpu
