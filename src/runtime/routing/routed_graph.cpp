#include "runtime/routing/routed_graph.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <utility>

#include "base/device_uri.hpp"
#include "mlrt/driver/errors.hpp"

namespace Mln {
namespace {

/// Reading the clock twice would be a few percent of a shorter call. Where no scheduler needs their
/// times, only one such call in `kSampledCalls` is timed, and stands for those that follow it.
constexpr double kShortMilliseconds = 0.02;
constexpr std::uint64_t kSampledCalls = 16;

/// Equal for calls whose inputs have sizes between the same powers of two, so that a prompt's time
/// is not compared with a token's.
std::uint64_t size_class_of(BufferList inputs) {
  std::uint64_t size_class = 0;
  for (const Buffer& input : inputs) size_class = size_class * 67 + std::bit_width(input.size());
  return size_class;
}

bool is_gpu_failure(const Diagnostic& failure) {
  return failure.number() == M::DriverErrors::kDeviceLost.code ||
         failure.number() == M::DriverErrors::kOutOfDeviceMemory.code;
}

/// As opposed to a cancellation, or inputs that no device would take.
bool is_device_failure(const Diagnostic& failure) {
  return failure.number() == M::DriverErrors::kKernelFailed.code ||
         failure.number() == M::DriverErrors::kDispatchFailed.code || is_gpu_failure(failure);
}

/// Takes a call off its device's count when it ends.
struct EndCall {
  void operator()(std::atomic<unsigned>* calls) const { --*calls; }
};
using CallInProgress = std::unique_ptr<std::atomic<unsigned>, EndCall>;

}  // namespace

bool RoutedGraph::Route::is_ready() const {
  return runner && std::ranges::none_of(gpus, [](const M::Device* gpu) { return is_lost(*gpu); });
}

RoutedGraph::RoutedGraph(const Package::Graph& graph, std::size_t index, Variants& variants,
                         std::vector<Variant*> choices, Services& session)
    : graph_(&graph),
      index_(index),
      variants_(&variants),
      session_(&session),
      choices_(std::move(choices)),
      routes_(choices_.size()),
      is_direct_(variants.configuration().scheduler == SchedulerKind::Static &&
                 !variants.configuration().memory) {
  prepare_first();
}

std::vector<RoutedGraph::Usage> RoutedGraph::usage() const {
  std::vector<Usage> used;
  for (const Route& route : routes_)
    used.insert(used.end(), route.usage.begin(), route.usage.end());
  return used;
}

bool RoutedGraph::can_use_cpu() const {
  return std::ranges::any_of(
      choices_, [&](const Variant* variant) { return variant->assignments[index_].is_on_cpu(); });
}

bool RoutedGraph::prepare(std::size_t choice) {
  Route& route = routes_[choice];
  if (route.is_ready()) return true;
  route.runner.reset();
  route.gpus.clear();
  Variant& variant = *choices_[choice];
  std::shared_ptr<const LoadedGraph> loaded;
  std::unique_ptr<GraphRunner> runner;
  try {
    variants_->open(assignment(choice), can_use_cpu());
    loaded = variants_->load(variant, index_);
    runner = std::make_unique<GraphRunner>(loaded, *session_);
  } catch (const Diagnostic& failure) {
    // Any other failure of a runner is the artifact's or the Session's, on every device.
    if (loaded && !is_gpu_failure(failure)) throw;
    variants_->unload(variant, index_);
    if (choices_.size() == 1) throw;
    const Backend& wanted = backend(choice);
    variants_->abandon(variant);
    choices_.erase(choices_.begin() + static_cast<std::ptrdiff_t>(choice));
    routes_.erase(routes_.begin() + static_cast<std::ptrdiff_t>(choice));
    warn_of_unusable(wanted, failure);
    return false;
  }
  const std::vector<LoadedModule>& modules = loaded->modules;
  route.usage.resize(modules.size());
  for (std::size_t part = 0; part < modules.size(); ++part) {
    route.usage[part].device = modules[part].device;
    modules[part].module->bytecode.evict();
    if (is_gpu(modules[part].device)) route.gpus.push_back(&modules[part].program.device());
  }
  route.runner = std::move(runner);  // Last, since it makes the route ready.
  return true;
}

void RoutedGraph::prepare_first() {
  while (!prepare(0)) {
  }
  variants_->make(*choices_.front());
}

std::vector<Buffer> RoutedGraph::run(BufferList inputs, const M::Cancellation& cancellation) {
  if (!is_direct_ && (choices_.size() > 1 || choices_.front()->memory)) {
    return schedule(inputs, cancellation);
  }
  if (!routes_.front().is_ready()) prepare_first();
  if (is_direct_) return run_on(routes_.front(), inputs, cancellation);
  ++backend(0).calls();
  const CallInProgress call(&backend(0).calls());
  return run_on(routes_.front(), inputs, cancellation);
}

std::vector<Buffer> RoutedGraph::schedule(BufferList inputs, const M::Cancellation& cancellation) {
  const std::uint64_t size_class = size_class_of(inputs);
  std::size_t choice = 0;
  CallInProgress call;
  do {
    choice = variants_->admit(choices_, index_, size_class);
    call.reset(&backend(choice).calls());
  } while (!prepare(choice));

  Route& route = routes_[choice];
  Variant& variant = *choices_[choice];
  // A runner keeps its temporaries for the next call, which would then never be admitted.
  const auto make_room = [&] {
    if (variants_->is_over_budget(variant)) route.runner.reset();
  };
  std::vector<Buffer> results;
  try {
    results = run_on(route, inputs, cancellation);
  } catch (const Diagnostic& failure) {
    make_room();
    if (is_device_failure(failure)) variants_->record_failure(variant, index_);
    throw;
  } catch (...) {
    make_room();
    throw;
  }
  make_room();
  variants_->record(choices_, variant, index_, size_class, route.last_milliseconds);
  return results;
}

std::vector<Buffer> RoutedGraph::run_on(Route& route, BufferList inputs,
                                        const M::Cancellation& cancellation) const {
  using Clock = std::chrono::steady_clock;
  const bool is_timed = route.usage.front().calls % kSampledCalls == 0 ||
                        route.last_milliseconds >= kShortMilliseconds ||
                        (!is_direct_ && choices_.size() > 1);
  const Clock::time_point start = is_timed ? Clock::now() : Clock::time_point();
  std::vector<Buffer> results = route.runner->run(inputs, cancellation);
  if (is_timed) {
    route.last_milliseconds =
        std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  }
  for (std::size_t part = 0; part < route.usage.size(); ++part) {
    ++route.usage[part].calls;
    route.usage[part].milliseconds +=
        route.usage.size() == 1 ? route.last_milliseconds : route.runner->last_milliseconds(part);
  }
  return results;
}

}  // namespace Mln
