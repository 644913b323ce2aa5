#include "runtime/profile/tracer.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <nlohmann/json.hpp>

namespace Mln {
namespace {

/// The format's unit, to the nanosecond and whatever the locale.
std::string microseconds(std::int64_t nanoseconds) {
  return std::to_string(nanoseconds / 1000) + "." +
         std::to_string(1000 + nanoseconds % 1000).substr(1);
}

/// A path need not be UTF-8.
std::string json_text(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

Tracer::Tracer(const ProfileOptions& options) : options_(options), origin_ns_(M::host_time_ns()) {}

void Tracer::open(Profile::Kind kind, std::string_view name, std::int64_t time_ns) {
  auto& costs = costs_[kind];
  auto cost = costs.find(name);
  if (cost == costs.end()) cost = costs.emplace(name, Profile::Cost{kind, std::string(name)}).first;

  std::optional<std::size_t> index;
  if (profile_.spans.size() < options_.max_spans) {
    index = profile_.spans.size();
    profile_.spans.push_back({kind, std::string(name), time_ns - origin_ns_});
  } else {
    ++profile_.dropped_spans;
  }
  open_.push_back({&cost->second, index, time_ns});
}

void Tracer::close(std::int64_t time_ns) noexcept {
  const OpenSpan span = open_.back();
  open_.pop_back();
  const std::int64_t duration = time_ns - span.start_ns;
  if (span.index) profile_.spans[*span.index].duration_ns = duration;
  ++span.cost->count;
  // A device's dispatches may overlap, and add up to more than their graph.
  span.cost->self_ns += std::max<std::int64_t>(duration - span.inner_ns, 0);
  if (!open_.empty()) open_.back().inner_ns += duration;
}

Profile Tracer::finish() {
  profile_.costs.clear();  // An earlier call may have run out of memory.
  for (const auto& [kind, costs] : costs_) {
    for (const auto& [name, cost] : costs) profile_.costs.push_back(cost);
  }
  std::ranges::sort(profile_.costs, std::greater(), &Profile::Cost::self_ns);
  return std::move(profile_);
}

std::string_view kind_name(Profile::Kind kind) {
  constexpr std::array<std::string_view, 9> kNames{
      "load", "call", "wasm", "provider", "graph", "dispatch", "callback", "recording", "transfer"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string trace_json(const Profile& profile) {
  std::string json = R"({"displayTimeUnit":"ns","otherData":{"dropped_spans":)" +
                     std::to_string(profile.dropped_spans) + R"(},"traceEvents":[
{"ph":"M","pid":1,"tid":1,"name":"thread_name","args":{"name":"Session"}})";
  for (const Profile::Span& span : profile.spans) {
    json += ",\n";
    json += message(R"({{"ph":"X","pid":1,"tid":1,"cat":"{}","name":{},"ts":{},"dur":{}}})",
                    kind_name(span.kind), json_text(span.name), microseconds(span.start_ns),
                    microseconds(span.duration_ns));
  }
  return json + "\n]}\n";
}

}  // namespace Mln
