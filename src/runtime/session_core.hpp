#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include <asyncrt/cancellation.hpp>
#include <mln/runtime/runtime.hpp>

#include "runtime/application.hpp"
#include "runtime/host_thread.hpp"
#include "runtime/profile/recorder.hpp"
#include "runtime/runtime_core.hpp"
#include "runtime/services.hpp"
#include "runtime/state/saved.hpp"
#include "runtime/state/table.hpp"
#include "runtime/wasm/engine.hpp"

namespace Mln {

/// In seconds: thirty years, which the clock can still add.
inline constexpr double kLongestTimeout = 1e9;

/// The host's side of a `Runtime::Session`, which documents it.
class SessionCore final : public Services {
 public:
  explicit SessionCore(std::shared_ptr<Detail::RuntimeCore> runtime);

  // Host calls: none may start while another is running, even from its callback.
  void load(const std::string& path, std::string_view backend);
  /// With no `name`, the default entrypoint.
  void invoke(std::optional<std::string_view> name, const Buffer& input,
              const Runtime::Session::Callback& callback);
  [[nodiscard]] std::vector<Buffer> invoke_graph(std::string_view path, BufferList inputs);
  void save_state(const std::function<void(const SavedState&)>& store);
  /// Restores the bytes that `fetch` gives. `origin` is the place that their diagnostics name.
  void restore_state(const std::function<SavedState::Bytes(const M::Cancellation&)>& fetch,
                     const std::string& origin = {});
  void start_profile(const ProfileOptions& options);
  [[nodiscard]] Profile stop_profile();

  // These may also be called from inside a host call, on its thread.
  [[nodiscard]] Buffer asset(std::string_view name) override;
  /// `state` for the host. Outside a call, a new one belongs to no artifact and has no quota.
  [[nodiscard]] Buffer host_state(std::string_view name, std::size_t size, const Buffer& value);
  [[nodiscard]] Buffer state(std::string_view name, std::size_t size, const Buffer& value) override;
  [[nodiscard]] std::vector<Buffer> run_graph(std::string_view path, BufferList inputs) override;
  void emit(const Buffer& buffer, std::size_t offset) override;
  [[nodiscard]] std::vector<std::string> devices() override;
  [[nodiscard]] std::vector<Runtime::Session::Route> routes();
  void set_timeout(double seconds);

  void cancel() noexcept override;
  void raise_if_cancelled() const override { cancellation_.raise_if_requested(); }

 private:
  class Turn;

  struct Invocation {
    const Runtime::Session::Callback* callback;
    bool emitted = false;
    /// What the callback threw. A provider sees only its text, so the original waits here.
    std::exception_ptr callback_failure{};
  };

  /// Runs `call`, and cancels it when the timeout has passed.
  template <typename Call>
  auto within_deadline(const Call& call);

  [[nodiscard]] std::set<ArtifactDigest> digests() const;
  [[nodiscard]] std::string default_entrypoint() const;
  void deliver(const Buffer& buffer, std::size_t offset);

  /// The item called `name` among those of the running application, else of the only one that has
  /// it, after that application. Both are null if none has; `known` then gets the names that exist.
  template <typename ItemsOf, typename NameOf>
  auto find_named(std::string_view name, ItemsOf items_of, NameOf name_of, std::string& known);

  std::shared_ptr<Detail::RuntimeCore> runtime_;
  Recorder recording_;
  WasmEngine engine_;
  M::Cancellation cancellation_;
  std::atomic<std::thread::id> caller_;  // whose turn it is
  std::list<Application> applications_;
  M::StateContext states_;
  double timeout_seconds_ = 0;
  std::optional<BorrowedThread> thread_;  // during a turn
  std::optional<Invocation> invocation_;
  Application* running_ = nullptr;  // whose entrypoint, graph or hook is innermost
};

/// Throws Diagnostic E3002 for a Session that has been moved from.
[[nodiscard]] SessionCore& core_of(Detail::Handle session);

}  // namespace Mln
