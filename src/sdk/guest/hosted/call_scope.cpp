#include "sdk/guest/hosted/call_scope.hpp"

#include <algorithm>
#include <utility>

namespace Mln::Sdk::Native {
namespace {

constexpr Error kNoRoom{3206, "there is no memory for {} elements of {} bytes"};
constexpr Error kNoSession{3821, "no Session is calling this code on this thread"};
constexpr Error kUnknownBuffer{3827, "buffer {} is not one that this call holds"};
constexpr Error kUnknownMemory{3827, "`mln_free` got memory that this call does not hold"};

thread_local CallScope* innermost = nullptr;
/// Not restarted for each call, so that a number kept from an earlier one is caught.
thread_local std::uint32_t last_id = 0;

}  // namespace

CallScope::CallScope(Runtime::Session* session)
    : session_(session), outer_(std::exchange(innermost, this)) {}

CallScope::~CallScope() {
  innermost = outer_;
}

CallScope& CallScope::current() {
  if (innermost == nullptr) raise(kNoSession);
  return *innermost;
}

Runtime::Session& CallScope::session() const {
  if (session_ == nullptr) raise(kNoSession);
  return *session_;
}

std::uint32_t CallScope::add(Buffer buffer) {
  do {
    ++last_id;
  } while (last_id == 0 || buffers_.contains(last_id));
  buffers_.emplace(last_id, std::move(buffer));
  return last_id;
}

Buffer& CallScope::at(std::uint32_t id) {
  if (id == 0) return empty_;
  const auto found = buffers_.find(id);
  if (found == buffers_.end()) {
    raise(diagnostic(kUnknownBuffer, id)
              .with_help("a buffer lasts until it is released or its call ends; keep lasting data "
                         "in a state"));
  }
  return found->second;
}

Buffer CallScope::take(std::uint32_t id) {
  Buffer buffer = std::move(at(id));
  buffers_.erase(id);
  return buffer;
}

void* CallScope::allocate(std::size_t count, std::size_t size) {
  // Zero bytes may give null, which would look like a failure.
  const bool is_empty = count == 0 || size == 0;
  std::unique_ptr<void, Free> memory(is_empty ? std::calloc(1, 1) : std::calloc(count, size));
  void* address = memory.get();
  if (address == nullptr) raise(kNoRoom, count, size);
  memory_.emplace(address, std::move(memory));
  return address;
}

void CallScope::free(const void* memory) {
  if (memory != nullptr && memory_.erase(memory) == 0) raise(kUnknownMemory);
}

void* CallScope::copy(const Buffer& buffer) {
  void* memory = allocate(std::max(buffer.size(), buffer.size() + 1), 1);
  buffer.read({static_cast<std::byte*>(memory), buffer.size()});
  return memory;
}

}  // namespace Mln::Sdk::Native
