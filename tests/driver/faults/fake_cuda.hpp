#pragma once

// A `libcuda` that checks the order of calls, fails on request, and knows what has leaked. It
// copies and fills, but only logs kernels. Work runs when the host waits for it, and no sooner.

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "mlrt/driver/cuda/api.hpp"

namespace FakeCuda {

/// A kernel or a product, as the device would see it.
struct Work {
  std::string name;
  std::vector<std::uint64_t> arguments;
  std::vector<unsigned> grid{};  ///< Of blocks, then of threads.
};

struct Object {
  virtual ~Object() = default;
  std::string kind;
};

struct Stream : Object {
  void run_until(std::size_t count);

  std::deque<std::function<void()>> pending;
  std::size_t ended = 0;
};

struct State {
  std::recursive_mutex mutex;
  /// Of each GPU. An empty list fails `cuInit`.
  std::vector<int> major_versions{9};
  /// The call of this number, counted from 1 among those that can report, returns `failure`.
  long failing_call = 0;
  M::Cuda::CUresult failure = 0;
  /// Called after each piece of work.
  std::function<void()> on_work;

  long call_count = 0;
  std::map<std::string, int> calls;
  std::vector<Work> log;
  /// Uses that the specification forbids.
  std::vector<std::string> misuses;
  std::map<const void*, std::unique_ptr<Object>> objects;
  int context_references = 0;
  bool is_initialized = false;
};

State& state();
/// How many contexts this thread has pushed.
int& context_depth();

/// Counts the call, and checks that a context is current. Returns the failure that is due, if any.
M::Cuda::CUresult enter(const char* name, bool needs_context = true, bool can_fail = true);
void require(bool holds, const std::string& what);
void require_memory(std::uint64_t address, std::size_t size);
unsigned destroy(const char* call, const void* handle, const char* kind);
/// Throws for a handle that is not a live object of that kind.
Object& find(const void* handle, const std::string& kind);

template <typename Handle, typename T = Object>
T& make(Handle* handle, const char* kind) {
  auto object = std::make_unique<T>();
  T& made = *object;
  made.kind = kind;
  *handle = reinterpret_cast<Handle>(&made);
  state().objects[&made] = std::move(object);
  return made;
}

inline Stream& stream_of(M::Cuda::CUstream handle) {
  return static_cast<Stream&>(find(handle, "stream"));
}

void enqueue(M::Cuda::CUstream stream, const Work& work);

}  // namespace FakeCuda

#define FAKE_ENTER(...)                                \
  const std::lock_guard lock(FakeCuda::state().mutex); \
  if (const auto failure = FakeCuda::enter(__func__ __VA_OPT__(, ) __VA_ARGS__)) return failure

// So that the compiler compares each definition with what the driver calls.
namespace M::Cuda {
extern "C" {
#define FAKE_DECLARE(name, ...) unsigned name(__VA_ARGS__);
MLN_CUDA_FUNCTIONS(FAKE_DECLARE)
MLN_CUBLAS_FUNCTIONS(FAKE_DECLARE)
#undef FAKE_DECLARE
}
}  // namespace M::Cuda
