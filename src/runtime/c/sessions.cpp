#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <mln/runtime/runtime.hpp>

#include "runtime/buffer_data.hpp"
#include "runtime/c/session_call.hpp"

using namespace Mln;
using namespace Mln::C;

struct mln_runtime_t {
  Runtime runtime;
};

namespace {

void invoke(Session& session, const char* name, const Buffer& input, mln_bytes_callback_t callback,
            void* user) {
  const auto receive = receiver(callback, user);
  const Session::Callback pass_on = [&receive](std::span<const std::uint8_t> bytes) {
    static constexpr std::uint8_t kNothing = 0;  // `memcpy` and `fwrite` must not get null.
    receive(bytes.empty() ? &kNothing : bytes.data(), bytes.size());
  };
  if (name == nullptr) return session.invoke(input, pass_on);
  session.invoke(name, input, pass_on);
}

/// In C, a result that goes on to another graph must have the dtype that it takes.
Buffer with_binding_dtype(const Buffer& result) {
  BufferData data = data_of(Detail::BufferAccess::borrow(result));
  data.dtype_binds = true;
  return buffer_from(std::move(data));
}

/// The options of a later release are welcome, as long as they ask for nothing.
void check_size(const mln_runtime_options_t& options) {
  if (options.struct_size < sizeof(options)) {
    refuse_argument("options", "needs `sizeof(mln_runtime_options_t)` in `struct_size`");
  }
  const auto unknown = required_bytes(&options, options.struct_size).subspan(sizeof(options));
  if (std::ranges::any_of(unknown, [](std::uint8_t byte) { return byte != 0; })) {
    refuse_argument("options", "sets a member that only a newer Runtime has");
  }
}

/// In C++ an empty path means the working directory's file, which an unset variable must not ask
/// for.
const char* configuration_path(const char* path, std::string_view name) {
  if (*required(path, name) == '\0') refuse_argument(name, "is empty");
  return path;
}

}  // namespace

mln_status_t mln_runtime_create(mln_runtime_t** out) {
  return guarded(__func__, [&] {
    auto& result = out_parameter(out);
    result = new mln_runtime_t{Runtime()};
  });
}

mln_status_t mln_runtime_create_with_config(const char* path, mln_runtime_t** out) {
  return guarded(__func__, [&] {
    auto& result = out_parameter(out);
    result = new mln_runtime_t{Runtime(configuration_path(path, "path"))};
  });
}

mln_status_t mln_runtime_create_with_options(const mln_runtime_options_t* options,
                                             mln_runtime_t** out) {
  return guarded(__func__, [&] {
    auto& result = out_parameter(out);
    check_size(*required(options, "options"));
    Runtime::Options chosen;
    chosen.threads = options->threads;
    if (options->configuration != nullptr) {
      chosen.configuration = configuration_path(options->configuration, "configuration");
    }
    result = new mln_runtime_t{Runtime(chosen)};
  });
}

void mln_runtime_destroy(mln_runtime_t* runtime) {
  delete runtime;
}

mln_status_t mln_runtime_enumerate_devices(const mln_runtime_t* runtime,
                                           mln_device_callback_t callback, void* user) {
  return guarded(__func__, [&] {
    const auto receive = receiver(callback, user);
    for (const Runtime::Device& each : required(runtime, "runtime")->runtime.devices()) {
      const mln_device_t device{each.driver.c_str(), each.path.c_str(), each.name.c_str()};
      receive(&device);
    }
  });
}

mln_status_t mln_session_create(mln_runtime_t* runtime, mln_session_t** out) {
  return guarded(__func__, [&] {
    auto& result = out_parameter(out);
    auto session = std::make_shared<Session>(required(runtime, "runtime")->runtime.session());
    result = new mln_session_t{std::move(session)};
  });
}

void mln_session_destroy(mln_session_t* session) {
  mln_session_cancel(session);
  delete session;
}

void mln_session_cancel(mln_session_t* session) {
  if (session != nullptr) session->session->cancel();
}

mln_status_t mln_session_set_timeout(mln_session_t* session, double seconds) {
  return session_call(__func__, session, [&](Session& self) {
    if (!(seconds >= 0)) refuse_argument("seconds", "must be 0 or more");
    self.set_timeout(seconds);
  });
}

mln_status_t mln_session_set_diagnostic_callback(mln_session_t* session,
                                                 mln_diagnostic_callback_t callback, void* user) {
  return guarded(__func__, [&] {
    const std::scoped_lock lock(required(session, "session")->mutex);
    session->warnings = {callback, user};
  });
}

mln_status_t mln_session_load(mln_session_t* session, const char* path) {
  return session_call(__func__, session, [&](Session& self) { self.load(required(path, "path")); });
}

mln_status_t mln_session_load_backend(mln_session_t* session, const char* path,
                                      const char* backend) {
  return session_call(__func__, session, [&](Session& self) {
    self.load(required(path, "path"), required(backend, "backend"));
  });
}

mln_status_t mln_session_invoke(mln_session_t* session, const char* name, const void* bytes,
                                size_t size, mln_bytes_callback_t callback, void* user) {
  return session_call(__func__, session, [&](Session& self) {
    invoke(self, name, make_buffer(M::Buffer::copy_of(required_bytes(bytes, size))), callback,
           user);
  });
}

mln_status_t mln_session_invoke_shaped(mln_session_t* session, const char* name,
                                       const mln_buffer_t* input, mln_bytes_callback_t callback,
                                       void* user) {
  return session_call(__func__, session, [&](Session& self) {
    invoke(self, name, required(input, "input")->buffer, callback, user);
  });
}

mln_status_t mln_session_invoke_buffers(mln_session_t* session, const char* name,
                                        mln_buffer_t* const* buffers, size_t count,
                                        mln_buffers_callback_t callback, void* user) {
  return session_call(__func__, session, [&](Session& self) {
    const auto receive = receiver(callback, user);
    std::vector<std::reference_wrapper<const Buffer>> inputs;
    const auto given = required_span(buffers, count, "buffers");
    inputs.reserve(given.size());
    for (const mln_buffer_t* input : given) {
      if (input == nullptr) refuse_argument("buffers", message("has null at {}", inputs.size()));
      inputs.emplace_back(input->buffer);
    }
    const std::vector<Buffer> results = self.invoke(required(name, "name"), std::span(inputs));

    std::vector<mln_buffer_t> handles(results.size());
    std::vector<mln_buffer_t*> pointers(results.size() + 1);
    for (std::size_t i = 0; i < results.size(); ++i) {
      handles[i].buffer = with_binding_dtype(results[i]);
      pointers[i] = &handles[i];
    }
    receive(pointers.data(), results.size());
  });
}

mln_status_t mln_session_state(mln_session_t* session, const char* name, size_t size,
                               mln_buffer_t** out) {
  return session_call(__func__, session, out, [&](Session& self) {
    return share(self.state(required(name, "name"), size).data());
  });
}

mln_status_t mln_session_set_state(mln_session_t* session, const char* name,
                                   const mln_buffer_t* value) {
  return session_call(__func__, session, [&](Session& self) {
    self.state(required(name, "name"), required(value, "value")->buffer);
  });
}

mln_status_t mln_session_save_state(mln_session_t* session, mln_buffer_t** out) {
  return session_call(__func__, session, out, [](Session& self) { return self.save_state(); });
}

mln_status_t mln_session_save_state_file(mln_session_t* session, const char* path) {
  return session_call(__func__, session,
                      [&](Session& self) { self.save_state(required(path, "path")); });
}

mln_status_t mln_session_restore_state(mln_session_t* session, const void* bytes, size_t size) {
  return session_call(__func__, session, [&](Session& self) {
    self.restore_state(make_buffer(M::Buffer::wrap_read_only(required_bytes(bytes, size), {})));
  });
}

mln_status_t mln_session_restore_state_file(mln_session_t* session, const char* path) {
  return session_call(__func__, session,
                      [&](Session& self) { self.restore_state(required(path, "path")); });
}

mln_status_t mln_session_asset(mln_session_t* session, const char* name, mln_buffer_t** out) {
  return session_call(__func__, session, out,
                      [&](Session& self) { return self.asset(required(name, "name")); });
}

mln_status_t mln_session_enumerate_devices(mln_session_t* session, mln_string_callback_t callback,
                                           void* user) {
  return session_call(__func__, session, [&](Session& self) {
    const auto receive = receiver(callback, user);
    for (const std::string& uri : self.devices()) receive(uri.c_str());
  });
}

mln_status_t mln_session_enumerate_routes(mln_session_t* session, mln_route_callback_t callback,
                                          void* user) {
  return session_call(__func__, session, [&](Session& self) {
    const auto receive = receiver(callback, user);
    for (const Session::Route& each : self.routes()) {
      const mln_route_t route{each.device.c_str(), each.invocations, each.latency_ms};
      receive(&route);
    }
  });
}
