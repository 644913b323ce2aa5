#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <mlrt/joined_context.hpp>

#include "runtime/profile/capture.hpp"
#include "runtime/profile/recorder.hpp"

namespace Mln {

/// Records the calls of one graph, for a Session's capture and profile.
class GraphProbe {
 public:
  /// `path` must outlive this object.
  explicit GraphProbe(const std::string& path) : path_(&path) {}

  /// Adds the next part of the graph, whose `program` has had a context. `device` is the URI by
  /// which the host knows where it runs. `recorder` may be null.
  ///
  /// Throws Diagnostic E3250 if the device cannot supply what is asked for, and so does `record`.
  void add_part(std::string device, M::Program program, const Recorder* recorder);

  /// Records what `call` does on `context`. A call that fails is recorded as far as it came.
  void record(Recorder& recorder, M::JoinedContext& context, const std::function<void()>& call);

 private:
  struct Part {
    std::string device;
    M::Program program;
    std::uint32_t device_in_capture = 0;
    std::optional<std::unordered_map<std::uintptr_t, std::string_view>> dispatch_paths{};
  };

  /// Whether `recorder` wants dispatch times, given that the device has all that it wants.
  bool check_support(const Part& part, const Recorder& recorder) const;
  void write(Recorder& recorder, std::span<const M::CallLog> logs, std::int64_t start_ns);
  void trace_inside(Tracer& tracer, std::span<const M::CallLog> logs);
  [[nodiscard]] std::string_view path_of(Part& part, const M::DispatchTime& dispatch) const;

  const std::string* path_;
  std::vector<Part> parts_;
};

}  // namespace Mln
