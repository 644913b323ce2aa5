#include <algorithm>
#include <chrono>
#include <fstream>
#include <numeric>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <mln/runtime/profile.hpp>

#include "base/size_text.hpp"
#include "host.hpp"
#include "io.hpp"

namespace Mln::Tool {
namespace {

using Clock = std::chrono::steady_clock;
using Json = nlohmann::ordered_json;

constexpr std::chrono::seconds kDefaultDuration{3};
constexpr std::size_t kFewestCalls = 3;
/// Enough for any percentile, and few enough that their times add little to the peak memory.
constexpr std::size_t kMostCalls = 100'000;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

/// Not `getrusage`, whose figure starts at that of the parent process.
std::uint64_t peak_memory_bytes() {
  std::ifstream status("/proc/self/status");
  std::uint64_t kibibytes = 0;
  for (std::string word; status >> word && word != "VmHWM:";) continue;
  status >> kibibytes;
  return kibibytes * 1024;
}

struct Samples {
  std::vector<double> latencies_ms;
  std::vector<double> first_emits_ms;
  std::uint64_t emits = 0;
  std::vector<Buffer> last_results;
};

/// Sends one request to a loaded Session, again and again.
class Caller {
 public:
  Caller(Runtime::Session& session, const RunOptions& options, bool resets)
      : session_(session), request_(options) {
    if (resets) initial_state_ = session.save_state();
  }

  /// If `count` is 0, as many calls as fit in the default duration.
  Samples measure(std::size_t count) {
    const Clock::time_point end = Clock::now() + kDefaultDuration;
    const auto wants_more = [&](std::size_t done) {
      if (count != 0) return done < count;
      return done < kFewestCalls || (done < kMostCalls && Clock::now() < end);
    };
    Samples samples;
    Clock::time_point start;
    std::uint64_t emits_before = 0;
    const Runtime::Session::Callback on_emit = [&](std::span<const std::uint8_t>) {
      if (samples.emits++ != emits_before) return;
      samples.first_emits_ms.push_back(milliseconds_since(start));
    };
    while (wants_more(samples.latencies_ms.size())) {
      if (initial_state_) session_.restore_state(*initial_state_);
      samples.last_results.clear();
      emits_before = samples.emits;
      start = Clock::now();
      samples.last_results = request_.send(session_, on_emit);
      samples.latencies_ms.push_back(milliseconds_since(start));
    }
    return samples;
  }

 private:
  Runtime::Session& session_;
  Request request_;
  std::optional<Buffer> initial_state_;
};

/// By nearest rank, so each is a time that was measured.
Json percentiles(std::vector<double> times) {
  std::ranges::sort(times);
  const auto at = [&](std::size_t percent) { return times[(times.size() * percent - 1) / 100]; };
  return {{"min", times.front()},
          {"p50", at(50)},
          {"p90", at(90)},
          {"p99", at(99)},
          {"max", times.back()}};
}

void add_timings(Json& report, const Samples& samples) {
  const std::vector<double>& latencies = samples.latencies_ms;
  report["calls"] = latencies.size();
  report["latency_ms"] = percentiles(latencies);
  if (samples.emits == 0) return;
  const double total_ms = std::accumulate(latencies.begin(), latencies.end(), 0.0);
  report["first_emit_ms"] = percentiles(samples.first_emits_ms);
  report["emits"] = samples.emits;
  report["emits_per_second"] = samples.emits * 1000.0 / total_ms;
}

/// The `top` costliest things, and then each kind's total, as their averages for one call.
void add_costs(Json& report, const Profile& profile, double calls, std::size_t top) {
  std::vector<Profile::Cost> costs;
  std::vector<Profile::Cost> kinds;
  double total_ns = 0;
  for (const Profile::Cost& cost : profile.costs) {
    if (cost.kind == Profile::Kind::Recording) continue;
    if (costs.size() < top) costs.push_back(cost);
    auto kind = std::ranges::find(kinds, cost.kind, &Profile::Cost::kind);
    if (kind == kinds.end()) kind = kinds.insert(kind, {cost.kind, "all"});
    kind->count += cost.count;
    kind->self_ns += cost.self_ns;
    total_ns += cost.self_ns;
  }
  std::ranges::sort(kinds, std::greater(), &Profile::Cost::self_ns);
  const auto rows = [&](const std::vector<Profile::Cost>& from) {
    Json all = Json::array();
    for (const Profile::Cost& cost : from) {
      all.push_back({{"kind", kind_name(cost.kind)},
                     {"name", cost.name},
                     {"share", cost.self_ns / total_ns},
                     {"ms", cost.self_ns / 1e6 / calls},
                     {"count", cost.count / calls}});
    }
    return all;
  };
  report["costs"] = rows(costs);
  report["kinds"] = rows(kinds);
}

std::string time_text(double milliseconds) {
  if (milliseconds < 1) return fmt::format("{:.2f} us", milliseconds * 1000);
  if (milliseconds < 1000) return fmt::format("{:.2f} ms", milliseconds);
  return fmt::format("{:.2f} s", milliseconds / 1000);
}

std::string percentiles_text(const Json& times) {
  std::string text;
  for (const auto& [name, time] : times.items()) {
    text += message("{}{} {}", text.empty() ? "" : ", ", name, time_text(time));
  }
  return text;
}

std::string report_text(const Json& report) {
  std::string text;
  const auto line = [&](std::string_view label, const std::string& value) {
    text += fmt::format("{:<13}{}\n", label, value);
  };
  line("load", time_text(report["load_ms"]));
  line("first call", time_text(report["first_call_ms"]));
  line("later calls", report["calls"].dump());
  line("latency", percentiles_text(report["latency_ms"]));
  if (report.contains("emits")) {
    line("first emit", percentiles_text(report["first_emit_ms"]));
    line("emits", fmt::format("{:.1f} a second", report["emits_per_second"].get<double>()));
  }
  line("peak memory", size_text(report["peak_memory_bytes"]));
  if (!report.contains("costs")) return text;

  text += "\n share  time a call  times a call  kind      name";
  for (const char* table : {"costs", "kinds"}) {
    text += "\n";
    for (const Json& row : report[table]) {
      text += printable_line(fmt::format("{:5.1f}%  {:>11}  {:12.6g}  {:<8}  {}",
                                         row["share"].get<double>() * 100, time_text(row["ms"]),
                                         row["count"].get<double>(), row["kind"].get<std::string>(),
                                         row["name"].get<std::string>()));
    }
  }
  return text;
}

}  // namespace

void bench(const RunOptions& options, const BenchOptions& bench_options) {
  std::optional<OutputFile> trace;
  if (options.trace) trace.emplace(*options.trace);

  const Clock::time_point start = Clock::now();
  Runtime::Session session = open_session(options);
  session.load(options.artifact, options.backend);
  Json report{{"load_ms", milliseconds_since(start)}};

  Caller caller(session, options, bench_options.reset);
  {
    const Samples first = caller.measure(1);
    report["first_call_ms"] = first.latencies_ms.front();
    if (options.output) save_tensors(first.last_results, *options.output);
  }
  add_timings(report, caller.measure(bench_options.calls));
  report["peak_memory_bytes"] = peak_memory_bytes();

  // In calls of their own, since recording slows them.
  if (bench_options.profile || trace) {
    ProfileOptions wanted{.dispatches = bench_options.profile || options.trace_dispatches};
    if (!trace) wanted.max_spans = 0;
    start_profile(session, wanted);
    const std::size_t calls = caller.measure(bench_options.calls).latencies_ms.size();
    const Profile profile = stop_profile(session);
    if (trace) trace->write(trace_json(profile));
    if (bench_options.profile) add_costs(report, profile, calls, bench_options.top);
  }
  print(bench_options.as_json ? report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"
                              : report_text(report));
}

}  // namespace Mln::Tool
