#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "mlrt/graphrt/hal/arena.hpp"
#include "mlrt/graphrt/hal/objects.hpp"
#include "mlrt/graphrt/hal/schedule.hpp"
#include "mlrt/graphrt/hal/shared_resources.hpp"

namespace M::GraphRT {

/// What the host primitives keep for one execution context. It outlives the objects that they make.
///
/// All work goes to one queue, and each submission raises one timeline by one. So a fence is a
/// number, and waiting for one on the device takes nothing. The order is the bytecode's, except
/// while a user's primitive is under way: then work passes through the Schedule.
class Host {
 public:
  explicit Host(SharedResources& shared);

  [[nodiscard]] SharedResources& shared() const { return shared_; }
  [[nodiscard]] Device& device() const { return shared_.device(); }
  [[nodiscard]] Hal::DeviceHandle* device_handle() const { return device_handle_.get(); }
  [[nodiscard]] Hal::AllocatorHandle* allocator_handle() const { return allocator_handle_.get(); }

  void begin_call(const Cancellation* cancellation) {
    if (needs_new_timeline_) renew_timeline();
    cancellation_ = cancellation;
  }
  [[nodiscard]] const Cancellation* cancellation() const { return cancellation_; }
  /// Waits for all work, and throws its failure if it had one.
  void end_call();
  /// In place of `end_call`, or after it threw: makes the context ready for the next call.
  void abandon_call();

  [[nodiscard]] Ref<Hal::DeviceBuffer> allocate_temporary(CallSite site, std::size_t size);
  /// The memory of `buffer`, for a caller who may keep it for ever.
  [[nodiscard]] Buffer hand_over(Hal::DeviceBuffer& buffer);
  /// Keeps later temporaries out of the memory of `buffer`, which abandoned work still uses.
  void withdraw(Hal::DeviceBuffer& buffer);

  [[nodiscard]] Ref<Hal::Commands> begin_recording();

  /// `held` are the buffers of the binding `table`. Either fence may be null.
  void submit(const Hal::Fence* wait, Hal::Fence* signal, Hal::Commands& commands,
              std::span<const BufferRange> table = {},
              std::span<Hal::DeviceBuffer* const> held = {});
  /// Like `submit`, with no work.
  void order(const Hal::Fence* wait, Hal::Fence* signal) const;
  /// Like `submit`, for any step. May wait for earlier ones.
  void schedule(std::unique_ptr<Step> step, const Hal::Fence* wait, Hal::Fence* signal);
  [[nodiscard]] const std::shared_ptr<Mailbox>& mailbox() const { return schedule_.mailbox(); }

  /// Throws for a fence that no submission signals. A null fence is always reached, and has none.
  [[nodiscard]] static const Milestone* milestone_of(const Hal::Fence* fence) {
    if (fence == nullptr) return nullptr;
    if (!fence->milestone) raise_not_signalled();
    return &*fence->milestone;
  }
  [[nodiscard]] bool has_reached(Milestone& milestone);
  void wait_for(Milestone& milestone);
  void wait_for_all();

  void set_log(CallLog* log) { log_ = log; }
  /// Adds to the log, if there is one, an operation on `bytes` of `buffer`.
  void log(CallLog::Operation::Kind kind, Hal::DeviceBuffer* buffer = nullptr,
           std::uint64_t bytes = 0) {
    if (log_ != nullptr) [[unlikely]] {
      add_to_log(kind, buffer, bytes);
    }
  }

  /// Room for the operands of the command that is being recorded or submitted.
  std::vector<std::uint32_t> constants;
  std::vector<BufferRange> bindings;
  std::vector<Hal::DeviceBuffer*> bound_buffers;

 private:
  class WaitingSubmission;

  [[noreturn]] static void raise_not_signalled();

  /// Returns the point at which the commands end.
  std::uint64_t enqueue(Hal::Commands& commands, std::span<const BufferRange> table,
                        std::span<Hal::DeviceBuffer* const> held);
  /// The old one may have failed for good. The new one also tells when the queue has drained.
  void renew_timeline();
  /// Lets go of what finished work used, and throws the failure of any work.
  void retire();
  /// Returns where the device is to put the times of its dispatches, if they are wanted.
  std::vector<DispatchTime>* add_to_log(CallLog::Operation::Kind kind, Hal::DeviceBuffer* buffer,
                                        std::uint64_t bytes);

  SharedResources& shared_;
  Ref<Hal::DeviceHandle> device_handle_ = make<Hal::DeviceHandle>();
  Ref<Hal::AllocatorHandle> allocator_handle_ = make<Hal::AllocatorHandle>();
  Arena arena_;
  std::deque<Hal::Recording> recordings_;
  std::uint64_t recordings_lent_ = 0;
  /// What work in progress uses, and the point at which that work ends.
  std::deque<std::pair<std::uint64_t, Ref<Object>>> in_flight_;
  std::unique_ptr<Timeline> timeline_;
  std::unique_ptr<Queue> queue_;
  Schedule schedule_;
  std::uint64_t submitted_ = 0;
  bool needs_new_timeline_ = false;  // stays set if memory runs out after a failed call
  const Cancellation* cancellation_ = nullptr;
  CallLog* log_ = nullptr;
};

}  // namespace M::GraphRT
