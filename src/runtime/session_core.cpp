#include "runtime/session_core.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "runtime/assets.hpp"
#include "runtime/buffer_data.hpp"
#include "runtime/deadline.hpp"
#include "runtime/names.hpp"

namespace Mln {
namespace {

constexpr Error kBusy{3055, "the Session is busy with another call"};
constexpr Error kNothingToEmitTo{3059, "`emit` works only during an `invoke` with a callback"};
constexpr Error kUnknownGraph{3117, "there is no graph `{}`"};
constexpr Error kNameRequired{3140, "there is no single default entrypoint"};
constexpr Error kUnknownEntrypoint{3141, "there is no entrypoint `{}`"};
constexpr Error kEntrypointTaken{3142, "the Session already has an entrypoint `{}`"};
constexpr Error kAmbiguous{3144, "more than one loaded artifact has `{}`"};
constexpr Error kBadTimeout{3003, "a timeout cannot be {} seconds"};
constexpr Error kTimedOut{3503, "the call was stopped at its deadline of {} seconds"};

std::string entrypoint_help(const std::list<Application>& applications) {
  if (applications.empty()) return "`load` an artifact first";
  std::vector<std::string_view> names;
  for (const Application& application : applications) {
    for (const auto& entry : application.contents().entrypoints) names.emplace_back(entry.name);
  }
  return "the entrypoints are: " + list_names(names);
}

const Package::Entrypoint* find_entrypoint(const Application& application, std::string_view name) {
  const auto& entrypoints = application.contents().entrypoints;
  const auto found = std::ranges::find(entrypoints, name, &Package::Entrypoint::name);
  return found == entrypoints.end() ? nullptr : &*found;
}

}  // namespace

/// The right to use the Session, which one thread has at a time.
class SessionCore::Turn {
 public:
  enum Kind { Exclusive, MayNest };

  Turn(SessionCore& session, Kind kind) : session_(session) {
    std::thread::id holder;
    outermost_ = session.caller_.compare_exchange_strong(holder, std::this_thread::get_id());
    if (outermost_) {
      session.cancellation_.reset();
      session.thread_.emplace();
    } else if (kind == Exclusive || holder != std::this_thread::get_id()) {
      raise(diagnostic(kBusy).with_help("give each concurrent or nested call its own Session"));
    }
    outer_running_ = session.running_;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    session_.running_ = outer_running_;
    if (!outermost_) return;
    session_.invocation_.reset();
    session_.thread_.reset();
    session_.caller_.store({});
  }

 private:
  SessionCore& session_;
  bool outermost_;
  Application* outer_running_;
};

SessionCore::SessionCore(std::shared_ptr<Detail::RuntimeCore> runtime)
    : runtime_(std::move(runtime)), recording_(runtime_->configuration().profile) {
  set_recorder(recording_.if_recording());
  quota() = Quota(runtime_->configuration().buffer_memory.value_or(Quota::kDefaultBytes));
}

void SessionCore::set_timeout(double seconds) {
  const Turn turn(*this, Turn::MayNest);
  if (!(seconds >= 0)) raise(diagnostic(kBadTimeout, seconds).with_help("pass 0 for none"));
  timeout_seconds_ = std::min(seconds, kLongestTimeout);
}

template <typename Call>
auto SessionCore::within_deadline(const Call& call) {
  const std::chrono::duration<double> timeout(timeout_seconds_);
  if (timeout.count() == 0) return call();
  const Deadline deadline(std::chrono::ceil<std::chrono::nanoseconds>(timeout),
                          [this] { cancel(); });
  try {
    return call();
  } catch (const Diagnostic& failure) {
    if (!deadline.has_passed() || failure.number() != M::kCancelled.code) throw;
    raise(diagnostic(kTimedOut, timeout.count()).with_help("allow it more time, or ask for less"));
  }
}

void SessionCore::load(const std::string& path, std::string_view backend) {
  const Turn turn(*this, Turn::Exclusive);
  const ScopedSpan span(*this, Profile::Kind::Load, path);
  try {
    std::list<Application> loaded;
    within_deadline([&] {
      loaded.emplace_back(*runtime_, path, backend, engine_, *this);
      raise_if_cancelled();
    });
    for (const Package::Entrypoint& entrypoint : loaded.front().contents().entrypoints) {
      for (const Application& other : applications_) {
        if (find_entrypoint(other, entrypoint.name) == nullptr) continue;
        raise(diagnostic(kEntrypointTaken, entrypoint.name)
                  .with_help("load the artifact into another Session"));
      }
    }
    applications_.splice(applications_.end(), loaded);
  } catch (const Diagnostic& failure) {
    if (!failure.location().empty() || failure.message().find(path) != std::string::npos) throw;
    raise(failure.with_location(path));
  }
}

std::string SessionCore::default_entrypoint() const {
  std::vector<std::string> defaults;
  for (const Application& application : applications_) {
    const Package::Contents& contents = application.contents();
    if (!contents.default_entrypoint.empty()) {
      defaults.push_back(contents.default_entrypoint);
    } else {
      for (const auto& entrypoint : contents.entrypoints) defaults.push_back(entrypoint.name);
    }
  }
  if (defaults.size() == 1) return defaults.front();
  raise(diagnostic(kNameRequired).with_help(entrypoint_help(applications_)));
}

void SessionCore::invoke(std::optional<std::string_view> name, const Buffer& input,
                         const Runtime::Session::Callback& callback) {
  const Turn turn(*this, Turn::Exclusive);
  const std::string wanted = name ? std::string(*name) : default_entrypoint();
  const auto owner = std::ranges::find_if(applications_, [&](const Application& application) {
    return find_entrypoint(application, wanted) != nullptr;
  });
  if (owner == applications_.end()) {
    raise(diagnostic(kUnknownEntrypoint, wanted).with_help(entrypoint_help(applications_)));
  }

  const ScopedSpan span(*this, Profile::Kind::Call, wanted);
  const Invocation& invocation = invocation_.emplace(Invocation{&callback});
  running_ = &*owner;
  std::vector<Buffer> results;
  try {
    results = within_deadline(
        [&] { return owner->invoke(*find_entrypoint(*owner, wanted), input, cancellation_); });
  } catch (...) {
    if (!invocation.callback_failure) throw;
  }
  if (invocation.callback_failure) std::rethrow_exception(invocation.callback_failure);
  if (invocation.emitted) return;
  for (const Buffer& result : results) deliver(result, 0);
}

std::vector<Buffer> SessionCore::invoke_graph(std::string_view path, BufferList inputs) {
  const Turn turn(*this, Turn::Exclusive);
  return within_deadline([&] { return run_graph(path, inputs); });
}

template <typename ItemsOf, typename NameOf>
auto SessionCore::find_named(std::string_view name, ItemsOf items_of, NameOf name_of,
                             std::string& known) {
  std::pair<Application*, decltype(items_of(applications_.front()).data())> found{};
  std::size_t count = 0;
  for (Application& application : applications_) {
    auto& items = items_of(application);
    const auto item = std::ranges::find(items, name, name_of);
    if (item == items.end()) continue;
    found = {&application, &*item};
    if (running_ == &application) return found;
    ++count;
  }
  if (count > 1) {
    raise(diagnostic(kAmbiguous, name).with_help("load each artifact into its own Session"));
  }
  if (count == 0) {
    std::set<std::string_view> names;
    for (Application& application : applications_) {
      for (const auto& item : items_of(application)) names.insert(name_of(item));
    }
    known = list_names(names);
  }
  return found;
}

Buffer SessionCore::asset(std::string_view name) {
  const Turn turn(*this, Turn::MayNest);
  std::string known;
  const auto [owner, found] = find_named(
      name, [](Application& application) -> auto& { return application.contents().assets; },
      [](const Package::NamedFile& file) { return std::string_view(file.name); }, known);
  if (found == nullptr) refuse_asset(name, known);
  return make_buffer(read_only_storage(found->contents));
}

std::vector<Buffer> SessionCore::run_graph(std::string_view path, BufferList inputs) {
  const Turn turn(*this, Turn::MayNest);
  std::string known;
  const auto [owner, found] = find_named(
      path, [](Application& application) -> auto& { return application.graphs(); },
      [](const auto& graph) { return std::string_view(graph.graph().entrypoint); }, known);
  if (found == nullptr) {
    raise(diagnostic(kUnknownGraph, path).with_help("the graph paths are: " + known));
  }
  raise_if_cancelled();
  running_ = owner;
  return owner->run(*found, inputs, cancellation_);
}

Buffer SessionCore::host_state(std::string_view name, std::size_t size, const Buffer& value) {
  const Turn turn(*this, Turn::MayNest);
  return running_ == nullptr ? open_state(states_, name, {}, size, value)
                             : state(name, size, value);
}

Buffer SessionCore::state(std::string_view name, std::size_t size, const Buffer& value) {
  const Turn turn(*this, Turn::MayNest);
  if (running_ == nullptr) {
    raise(diagnostic(kBusy).with_help("use a state during a call, not in a static constructor"));
  }
  const std::string_view owner = owner_of(running_->file().digest());
  if (states_.find(name, owner) == nullptr && states_.find(name) == nullptr) {
    quota().check_state(name, size);
    // Made and counted first, since it stays even if setting its value fails.
    states_.open(name, size, owner, value.shape());
    quota().add_state(size);
  }
  return open_state(states_, name, owner, size, value);
}

std::set<ArtifactDigest> SessionCore::digests() const {
  std::set<ArtifactDigest> digests;
  for (const Application& application : applications_) digests.insert(application.file().digest());
  return digests;
}

void SessionCore::save_state(const std::function<void(const SavedState&)>& store) {
  const Turn turn(*this, Turn::Exclusive);
  store(SavedState(states_, digests()));
}

void SessionCore::restore_state(
    const std::function<SavedState::Bytes(const M::Cancellation&)>& fetch,
    const std::string& origin) {
  const Turn turn(*this, Turn::Exclusive);
  const SavedState::Bytes saved = fetch(cancellation_);
  try {
    restore_states(states_, saved, digests());
  } catch (const Diagnostic& failure) {
    raise(failure.with_location(origin));
  }
  quota().count_anew(states_);
  for (Application& application : applications_) application.restart();
}

void SessionCore::start_profile(const ProfileOptions& options) {
  const Turn turn(*this, Turn::Exclusive);
  recording_.start_profile(options);
  set_recorder(&recording_);
}

Profile SessionCore::stop_profile() {
  const Turn turn(*this, Turn::Exclusive);
  Profile profile = recording_.stop_profile();
  set_recorder(recording_.if_recording());
  return profile;
}

void SessionCore::emit(const Buffer& buffer, std::size_t offset) {
  const Turn turn(*this, Turn::MayNest);
  if (!invocation_) raise(kNothingToEmitTo);
  if (invocation_->callback_failure) std::rethrow_exception(invocation_->callback_failure);
  raise_if_cancelled();
  invocation_->emitted = true;
  deliver(buffer, offset);
}

void SessionCore::deliver(const Buffer& buffer, std::size_t offset) {
  const auto bytes = readable_bytes(Detail::BufferAccess::borrow(buffer), offset,
                                    buffer.size() - std::min(offset, buffer.size()));
  const ScopedSpan span(*this, Profile::Kind::Callback, "callback");
  const BorrowedThread::HostCallback floats(*thread_);
  try {
    if (*invocation_->callback) (*invocation_->callback)(bytes);
  } catch (...) {
    invocation_->callback_failure = std::current_exception();
    throw;
  }
}

std::vector<std::string> SessionCore::devices() {
  std::set<std::string> uris;
  for (const auto& route : routes()) uris.insert(route.device);
  return {uris.begin(), uris.end()};
}

std::vector<Runtime::Session::Route> SessionCore::routes() {
  const Turn turn(*this, Turn::MayNest);
  std::vector<Runtime::Session::Route> routes;
  for (const Application& application : applications_) application.add_routes(routes);
  return routes;
}

void SessionCore::cancel() noexcept {
  cancellation_.request();
  std::atomic_thread_fence(std::memory_order_release);  // Pairs with `WasmInstance::enter`.
  engine_.interrupt();
}

}  // namespace Mln
