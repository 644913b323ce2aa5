#include "runtime/profile/graph_probe.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "runtime/profile/tracer.hpp"

namespace Mln {
namespace {

constexpr Error kUnsupported{3250, "cannot profile graph `{}`: the device `{}` cannot supply {}"};

}  // namespace

void GraphProbe::add_part(std::string device, M::Program program, const Recorder* recorder) {
  Part& part = parts_.emplace_back(Part{std::move(device), std::move(program)});
  if (recorder == nullptr) return;
  check_support(part, *recorder);
  if (Capture* capture = recorder->capture()) {
    part.device_in_capture = capture->add_program(part.program, part.device);
  }
}

bool GraphProbe::check_support(const Part& part, const Recorder& recorder) const {
  const auto refuse = [&](std::string_view family, std::string_view remedy) {
    raise(diagnostic(kUnsupported, *path_, part.device, family)
              .with_help(message("{}, or use a backend that can, such as `local`", remedy)));
  };
  const M::ProfileSupport support = part.program.device().profile_support();
  const Capture* capture = recorder.capture();
  if (capture != nullptr && !support.executable_metadata) {
    refuse("executable metadata", "turn off `runtime.profiling` and unset MLN_PROFILE_OUTPUT");
  }
  const bool for_capture = capture != nullptr && capture->settings().device_timing;
  const bool for_profile = recorder.tracer() != nullptr && recorder.tracer()->options().dispatches;
  if ((for_capture || for_profile) && !support.dispatch_times) {
    refuse("dispatch times",
           for_capture ? "turn off `device_timing`" : "take a timeline without dispatches");
  }
  return for_capture || for_profile;
}

void GraphProbe::record(Recorder& recorder, M::JoinedContext& context,
                        const std::function<void()>& call) {
  std::vector<M::CallLog> logs(parts_.size());
  for (std::size_t i = 0; i < logs.size(); ++i) {
    logs[i].times_dispatches = check_support(parts_[i], recorder);
  }
  std::exception_ptr failure;
  const std::int64_t start_ns = M::host_time_ns();
  context.set_logs(logs);
  try {
    call();
  } catch (...) {
    failure = std::current_exception();
  }
  context.set_logs({});
  try {
    write(recorder, logs, start_ns);
  } catch (...) {
    if (!failure) throw;
  }
  if (failure) std::rethrow_exception(failure);
}

void GraphProbe::write(Recorder& recorder, std::span<const M::CallLog> logs,
                       std::int64_t start_ns) {
  const std::int64_t end_ns = M::host_time_ns();
  if (Tracer* tracer = recorder.tracer()) {
    const Tracer::Scope graph(*tracer, Profile::Kind::Graph, *path_, start_ns, end_ns);
    trace_inside(*tracer, logs);
  }
  const auto add_to_capture = [&] {
    Capture* capture = recorder.capture();
    for (std::size_t i = 0; capture != nullptr && i < logs.size(); ++i) {
      capture->add_call(parts_[i].device_in_capture, logs[i]);
    }
  };
  if (recorder.tracer() == nullptr) return add_to_capture();
  // So that the time from `end_ns` on is not blamed on the caller.
  const Tracer::Scope recording(*recorder.tracer(), Profile::Kind::Recording, "recording", end_ns);
  add_to_capture();
}

void GraphProbe::trace_inside(Tracer& tracer, std::span<const M::CallLog> logs) {
  using Kind = M::CallLog::Operation::Kind;
  std::vector<std::pair<const M::CallLog::Operation*, Part*>> operations;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    for (const auto& each : logs[i].operations) operations.emplace_back(&each, &parts_[i]);
  }
  std::ranges::sort(operations, {}, [](const auto& each) { return each.first->time_ns; });
  for (const auto& [operation, part] : operations) {
    if (operation->kind == Kind::Upload || operation->kind == Kind::Download) {
      const char* direction = operation->kind == Kind::Upload ? "to " : "from ";
      tracer.open(Profile::Kind::Transfer, direction + part->device, operation->time_ns);
      tracer.close(operation->end_ns);
    }
    if (!tracer.options().dispatches) continue;
    for (const M::DispatchTime& dispatch : operation->dispatches) {
      tracer.open(Profile::Kind::Dispatch, path_of(*part, dispatch), dispatch.start_ns);
      tracer.close(dispatch.end_ns);
    }
  }
}

std::string_view GraphProbe::path_of(Part& part, const M::DispatchTime& dispatch) const {
  if (!part.dispatch_paths) part.dispatch_paths = part.program.dispatch_paths();
  const auto found = part.dispatch_paths->find(dispatch.tag);
  return found != part.dispatch_paths->end() ? found->second : *path_;
}

}  // namespace Mln
