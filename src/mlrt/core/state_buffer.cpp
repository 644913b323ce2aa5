#include <mlrt/state_buffer.hpp>

#include <utility>

namespace M {

void StateBuffer::read(std::size_t offset, std::span<std::uint8_t> destination) const {
  const std::scoped_lock lock(mutex_);
  (is_home_stale_ && copy_ ? *copy_ : home_).read(offset, destination);
}

void StateBuffer::write(std::size_t offset, std::span<const std::uint8_t> source) {
  const std::scoped_lock lock(mutex_);
  if (offset == 0 && source.size() == size()) {
    copy_.reset();
    is_home_stale_ = false;
  }
  if (copy_) copy_->write(offset, source);
  if (!is_home_stale_) home_.write(offset, source);
  is_untouched_ = is_untouched_ && source.empty();
}

const Buffer& StateBuffer::on_host() {
  const std::scoped_lock lock(mutex_);
  if (is_home_stale_ && copy_) copy_->read(0, home_.mutable_bytes());
  copy_.reset();
  is_home_stale_ = false;
  is_untouched_ = false;
  return home_;
}

const Buffer& StateBuffer::discard_copy() {
  {
    const std::scoped_lock lock(mutex_);
    copy_.reset();
  }
  return on_host();
}

const Buffer& StateBuffer::pin() {
  on_host();
  const std::scoped_lock lock(mutex_);
  is_pinned_ = true;
  return home_;
}

bool StateBuffer::is_pinned() const {
  const std::scoped_lock lock(mutex_);
  return is_pinned_;
}

std::optional<Buffer> StateBuffer::current() const {
  const std::scoped_lock lock(mutex_);
  return copy_ || is_untouched_ ? copy_ : home_;
}

void StateBuffer::keep_copy(Buffer copy) {
  const std::scoped_lock lock(mutex_);
  copy_ = std::move(copy);
}

void StateBuffer::change_copy() {
  const std::scoped_lock lock(mutex_);
  is_home_stale_ = true;
}

}  // namespace M
