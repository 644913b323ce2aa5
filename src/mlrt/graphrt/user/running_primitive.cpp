#include "mlrt/graphrt/user/running_primitive.hpp"

#include <functional>
#include <numeric>
#include <utility>

#include "mlrt/graphrt/errors.hpp"

namespace M::GraphRT {
namespace {

mlrt_operand operand_of(const Tensor& tensor) {
  const auto bytes = tensor.buffer().bytes();
  const std::vector<std::int64_t>& shape = tensor.shape();
  return {const_cast<std::uint8_t*>(bytes.data()),
          std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies()),
          bytes.size(), shape.data(), shape.size(),
          // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals.
          Mln::dtype_name(tensor.dtype()).data()};
}

Mln::Diagnostic as_diagnostic(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Mln::Diagnostic& thrown) {
    return thrown;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& thrown) {
    return Mln::diagnostic(kPrimitiveFailed, thrown.what());
  } catch (...) {
    return Mln::diagnostic(kPrimitiveFailed, "it threw something that is not a `std::exception`");
  }
}

/// A new exception that names `primitive`, and shares nothing with what the primitive threw.
std::exception_ptr located(const std::exception_ptr& failure, std::string_view primitive) noexcept {
  try {
    const Mln::Diagnostic thrown = as_diagnostic(failure);
    const std::string& place = thrown.location();
    Mln::raise(thrown.with_location(place.empty() ? place_of(primitive) : place));
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace

RunningPrimitive::RunningPrimitive(const HostPrimitive& primitive, std::vector<Tensor> tensors,
                                   std::size_t result_count, std::shared_ptr<Mailbox> mailbox,
                                   const Cancellation* cancellation)
    : mlrt_host_call{},
      primitive_(primitive),
      tensors_(std::move(tensors)),
      mailbox_(std::move(mailbox)),
      cancellation_(cancellation) {
  for (const Tensor& tensor : tensors_) operands_.push_back(operand_of(tensor));
  inputs = operands_.data();
  input_count = operands_.size() - result_count;
  outputs = inputs + input_count;
  output_count = result_count;
  is_cancelled = [](const mlrt_host_call* call) -> int {
    return static_cast<const RunningPrimitive*>(call)->is_unwanted() ? 1 : 0;
  };
  const std::lock_guard lock(mailbox_->mutex);
  ++mailbox_->started;
}

void RunningPrimitive::start() {
  const auto* begin = std::get_if<HostPrimitive::Start>(&primitive_.body);
  if (begin == nullptr) {
    // A pool without workers would run it here, before other branches have been started.
    if (primitive_.pool && primitive_.pool->thread_count() > 1) {
      primitive_.pool->enqueue([self = shared_from_this()] { self->run_if_free(); });
    }
    return;
  }
  is_taken_ = true;
  try {
    const AsyncValue<Done> done = (*begin)(*this);
    try {
      done.when_ready([self = shared_from_this()](std::exception_ptr failure) {
        self->end(std::move(failure));
      });
    } catch (const std::bad_alloc&) {
      // Its work is under way, and needs the operands and the primitive's code until it ends.
      abandon();
      static_cast<void>(done.get());
      throw;
    }
  } catch (...) {
    end(std::current_exception());
  }
}

bool RunningPrimitive::run_if_free() noexcept {
  if (is_taken_.exchange(true)) return false;
  std::exception_ptr failure;
  try {
    if (is_unwanted()) Mln::raise(kCancelled);
    std::get<HostPrimitive::Run>(primitive_.body)(*this);
  } catch (...) {
    failure = std::current_exception();
  }
  end(std::move(failure));
  return true;
}

void RunningPrimitive::abandon() {
  if (!is_taken_.exchange(true)) return end(nullptr);
  const std::lock_guard lock(mailbox_->mutex);
  is_abandoned_ = true;
}

bool RunningPrimitive::is_unwanted() const {
  const std::lock_guard lock(mailbox_->mutex);
  return is_abandoned_ || (cancellation_ != nullptr && cancellation_->is_requested());
}

void RunningPrimitive::end(std::exception_ptr failure) noexcept {
  tensors_.clear();
  if (failure) failure = located(failure, name_);
  const std::lock_guard lock(mailbox_->mutex);
  has_ended_ = true;
  failure_ = std::move(failure);
  ++mailbox_->ended;
  mailbox_->changed.notify_all();
}

bool RunningPrimitive::has_ended() {
  const std::lock_guard lock(mailbox_->mutex);
  if (!has_ended_) return false;
  // It may have seen the request, and left its outputs unwritten.
  if (cancellation_ != nullptr) cancellation_->raise_if_requested();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  return true;
}

}  // namespace M::GraphRT
