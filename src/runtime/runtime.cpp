// The public classes, as the host has them.

#include <mln/runtime/runtime.hpp>

#include "base/atomic_file.hpp"
#include "base/mapped_file.hpp"
#include "runtime/buffer_data.hpp"
#include "runtime/runtime_core.hpp"
#include "runtime/session_core.hpp"

namespace Mln {
namespace {

constexpr Error kMovedFrom{3002, "this {} has been moved from"};

}  // namespace

SessionCore& core_of(Detail::Handle session) {
  if (session == 0) raise(kMovedFrom, "Session");
  return *reinterpret_cast<SessionCore*>(session);
}

Runtime::Runtime() : Runtime(Options{}) {}

Runtime::Runtime(const Options& options) : core_(std::make_shared<Detail::RuntimeCore>(options)) {}

Runtime::Session Runtime::session() {
  if (!core_) raise(kMovedFrom, "Runtime");
  return Detail::SessionAccess::adopt(reinterpret_cast<Detail::Handle>(new SessionCore(core_)));
}

std::vector<Runtime::Device> Runtime::devices() const {
  if (!core_) raise(kMovedFrom, "Runtime");
  std::vector<Device> devices;
  for (const M::DeviceInfo& device : core_->drivers().devices()) {
    devices.push_back({device.driver, device.path, device.name});
  }
  return devices;
}

Runtime::Session::~Session() {
  delete reinterpret_cast<SessionCore*>(handle_);
}

void Runtime::Session::load(std::string_view path, std::string_view backend) {
  core_of(handle_).load(std::string(path), backend);
}

void Runtime::Session::invoke(std::string_view name, const Buffer& input,
                              const Callback& callback) {
  core_of(handle_).invoke(name, input, callback);
}

void Runtime::Session::invoke(const Buffer& input, const Callback& callback) {
  core_of(handle_).invoke(std::nullopt, input, callback);
}

std::vector<Buffer> Runtime::Session::invoke(std::string_view path, BufferList inputs) {
  return core_of(handle_).invoke_graph(path, inputs);
}

Runtime::Session::State Runtime::Session::state(std::string_view name, std::size_t size) {
  return State(core_of(handle_).host_state(name, size, Buffer()));
}

Runtime::Session::State Runtime::Session::state(std::string_view name, const Buffer& value) {
  return State(core_of(handle_).host_state(name, value.size(), value));
}

Buffer Runtime::Session::save_state() {
  Buffer bytes;
  core_of(handle_).save_state([&](const SavedState& saved) {
    bytes = Buffer(saved.size());
    saved.write([&](auto offset, auto piece) { bytes.write(offset, std::as_bytes(piece)); });
  });
  return bytes;
}

void Runtime::Session::save_state(std::string_view path) {
  core_of(handle_).save_state([&](const SavedState& saved) {
    AtomicFile file{std::string(path)};
    saved.write([&](auto offset, auto piece) { file.write(offset, piece); });
    file.sync();
    file.commit();
  });
}

void Runtime::Session::restore_state(const Buffer& saved) {
  core_of(handle_).restore_state([&](const auto&) { return storage_of(saved).bytes(); });
}

void Runtime::Session::restore_state(std::string_view path) {
  const std::string name(path);
  const MappedFile file(name);
  core_of(handle_).restore_state([&](const auto&) { return file.bytes(); }, name);
}

void Runtime::Session::set_timeout(double seconds) {
  core_of(handle_).set_timeout(seconds);
}

std::vector<Runtime::Session::Route> Runtime::Session::routes() const {
  return core_of(handle_).routes();
}

Buffer Runtime::Session::asset(std::string_view name) {
  return core_of(handle_).asset(name);
}

void Runtime::Session::emit(const Buffer& buffer, std::size_t offset) {
  core_of(handle_).emit(buffer, offset);
}

void Runtime::Session::cancel() noexcept {
  if (handle_ != 0) reinterpret_cast<SessionCore*>(handle_)->cancel();
}

std::vector<std::string> Runtime::Session::devices() const {
  return core_of(handle_).devices();
}

void start_profile(Runtime::Session& session, const ProfileOptions& options) {
  core_of(Detail::SessionAccess::borrow(session)).start_profile(options);
}

Profile stop_profile(Runtime::Session& session) {
  return core_of(Detail::SessionAccess::borrow(session)).stop_profile();
}

}  // namespace Mln
