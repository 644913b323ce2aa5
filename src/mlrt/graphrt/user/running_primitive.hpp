#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include <mlrt/host_primitive.hpp>
#include <mlrt/tensor.hpp>

#include "mlrt/graphrt/hal/schedule.hpp"

namespace M::GraphRT {

/// One call of a host primitive, from its start to its end. The threads that work on it share it,
/// so it keeps its tensors alive whatever becomes of the graph's call.
class RunningPrimitive final : private mlrt_host_call,
                               public std::enable_shared_from_this<RunningPrimitive> {
 public:
  /// `tensors` are host-visible: the inputs, then `result_count` outputs. `primitive` must last
  /// until the end, and `cancellation` until then or until `abandon`.
  RunningPrimitive(const HostPrimitive& primitive, std::vector<Tensor> tensors,
                   std::size_t result_count, std::shared_ptr<Mailbox> mailbox,
                   const Cancellation* cancellation);

  /// A synchronous primitive is only offered to its pool.
  void start();
  /// Runs a synchronous primitive on this thread, unless another has taken it.
  bool run_if_free() noexcept;
  void abandon();

  /// Throws the failure, if it ended with one.
  [[nodiscard]] bool has_ended();

 private:
  [[nodiscard]] bool is_unwanted() const;
  void end(std::exception_ptr failure) noexcept;

  const HostPrimitive& primitive_;
  /// A copy, since in the child of a `fork` the end may come after the Program's.
  const std::string name_ = primitive_.name;
  std::vector<Tensor> tensors_;
  std::vector<mlrt_operand> operands_;
  std::atomic<bool> is_taken_{false};
  const std::shared_ptr<Mailbox> mailbox_;
  // The mailbox's mutex guards the rest.
  const Cancellation* cancellation_;
  bool is_abandoned_ = false;
  bool has_ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace M::GraphRT
