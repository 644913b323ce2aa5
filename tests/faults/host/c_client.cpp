#include <cstdint>

#include <mln/c/runtime.h>

#include "faults/host/client.hpp"

namespace Faults {
namespace {

/// An exception that leaves `function` ends the process, as it would in a host in C.
template <typename Function, typename... Arguments>
void call(Function function, Arguments... arguments) {
  const mln_status_t status = [&]() noexcept { return function(arguments...); }();
  if (status == MLN_STATUS_OK) return;
  const mln_diagnostic_t& failure = *mln_last_diagnostic();
  throw Refusal(status == MLN_STATUS_OUT_OF_MEMORY, failure.code, failure.message);
}

template <typename Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

template <typename Handle, typename Function, typename... Arguments>
Owned<Handle> make(void (*destroy)(Handle*), Function function, Arguments... arguments) {
  Handle* handle = nullptr;
  call(function, arguments..., &handle);
  return {handle, destroy};
}

Owned<mln_buffer_t> c_buffer(std::string_view bytes) {
  return make(mln_buffer_destroy, mln_buffer_create_from, bytes.data(), bytes.size(), nullptr,
              nullptr, 0);
}

std::string contents_of(const mln_buffer_t* buffer) {
  std::string text(mln_buffer_size(buffer), '\0');
  call(mln_buffer_read, buffer, 0, text.data(), text.size());
  return text;
}

class CClient final : public Client {
 public:
  void create_runtime() override {
    const mln_runtime_options_t options{sizeof(options), nullptr, 3};
    runtime_ = make(mln_runtime_destroy, mln_runtime_create_with_options, &options);
  }
  void create_session() override {
    session_.reset();
    session_ = make(mln_session_destroy, mln_session_create, runtime_.get());
  }
  void set_timeout(double seconds) override {
    call(mln_session_set_timeout, session_.get(), seconds);
  }
  void load(const char* path) override { call(mln_session_load, session_.get(), path); }
  std::string invoke(const char* entrypoint, std::string_view input) override {
    const auto append = [](const std::uint8_t* bytes, std::size_t size, void* text) {
      static_cast<std::string*>(text)->append(bytes, bytes + size) += '|';
      return 0;
    };
    std::string answer;
    call(mln_session_invoke, session_.get(), entrypoint, input.data(), input.size(), +append,
         &answer);
    return answer;
  }
  std::string run_graph(const char* path, std::string_view input) override {
    const auto keep = [](mln_buffer_t* const* results, std::size_t, void* kept) {
      return mln_buffer_share(results[0], static_cast<mln_buffer_t**>(kept));
    };
    const Owned<mln_buffer_t> given = c_buffer(input);
    const std::array inputs{given.get()};
    try {
      return contents_of(make(mln_buffer_destroy, mln_session_invoke_buffers, session_.get(), path,
                              inputs.data(), inputs.size(), +keep)
                             .get());
    } catch (Refusal& refusal) {
      static_assert(MLN_STATUS_OUT_OF_MEMORY == 3);
      refusal.is_out_of_memory |= refusal.mentions("the callback ended the call by returning 3");
      throw;
    }
  }
  void set_state(const char* name, std::string_view value) override {
    call(mln_session_set_state, session_.get(), name, c_buffer(value).get());
  }
  std::string state(const char* name, std::size_t size) override {
    return contents_of(
        make(mln_buffer_destroy, mln_session_state, session_.get(), name, size).get());
  }
  std::string save() override {
    return contents_of(make(mln_buffer_destroy, mln_session_save_state, session_.get()).get());
  }
  void restore(std::string_view saved) override {
    call(mln_session_restore_state, session_.get(), saved.data(), saved.size());
  }
  void save_file(const char* path) override {
    call(mln_session_save_state_file, session_.get(), path);
  }
  void restore_file(const char* path) override {
    call(mln_session_restore_state_file, session_.get(), path);
  }
  std::size_t count_devices() override {
    const auto add = [](const char*, void* total) {
      ++*static_cast<std::size_t*>(total);
      return 0;
    };
    std::size_t count = 0;
    call(mln_session_enumerate_devices, session_.get(), +add, &count);
    return count;
  }

 private:
  Owned<mln_runtime_t> runtime_{nullptr, mln_runtime_destroy};
  Owned<mln_session_t> session_{nullptr, mln_session_destroy};
};

}  // namespace

std::unique_ptr<Client> c_client() {
  return std::make_unique<CClient>();
}

}  // namespace Faults
