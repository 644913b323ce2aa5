// The fake's bookkeeping, and its devices, contexts, memory, streams and events.

#include "fake_cuda.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace FakeCuda {

State& state() {
  static State state;
  return state;
}

int& context_depth() {
  thread_local int depth = 0;
  return depth;
}

void require(bool holds, const std::string& what) {
  if (!holds) state().misuses.push_back(what);
}

M::Cuda::CUresult enter(const char* name, bool needs_context, bool can_fail) {
  ++state().calls[name];
  require(state().is_initialized || name == std::string("cuInit"), "a call before `cuInit`");
  require(!needs_context || (context_depth() > 0 && state().context_references > 0),
          std::string(name) + " with no context");
  return can_fail && ++state().call_count == state().failing_call ? state().failure : 0;
}

Object& find(const void* handle, const std::string& kind) {
  const auto found = state().objects.find(handle);
  if (found != state().objects.end() && found->second->kind == kind) return *found->second;
  require(false, "a handle is no " + kind);
  throw std::logic_error(state().misuses.back());
}

void Stream::run_until(std::size_t count) {
  for (; ended < count; ++ended) {
    pending.front()();
    pending.pop_front();
    if (state().on_work) state().on_work();
  }
}

namespace {

struct Memory : Object {
  ~Memory() override { std::free(bytes); }

  void* bytes = nullptr;
  std::size_t size = 0;
};

struct Event : Object {
  bool is_timed = false;
  M::Cuda::CUstream stream = nullptr;
  std::size_t position = 0;
};

Event& event_of(M::Cuda::CUevent handle) {
  return static_cast<Event&>(find(handle, "event"));
}

bool has_happened(const Event& event) {
  return event.stream == nullptr || stream_of(event.stream).ended >= event.position;
}

void* allocate(std::size_t size, const char* kind) {
  require(size != 0, "an allocation of no bytes");
  auto memory = std::make_unique<Memory>();
  memory->kind = kind;
  memory->size = size;
  void* bytes = memory->bytes = std::aligned_alloc(256, (size + 255) / 256 * 256);
  state().objects[bytes] = std::move(memory);
  return bytes;
}

}  // namespace

unsigned destroy(const char* call, const void* handle, const char* kind) {
  const std::lock_guard lock(state().mutex);
  enter(call, true, false);
  find(handle, kind);
  state().objects.erase(handle);
  return 0;
}

void require_memory(std::uint64_t address, std::size_t size) {
  const auto holds = [&](const auto& entry) {
    const auto* memory = dynamic_cast<const Memory*>(entry.second.get());
    const auto start = reinterpret_cast<std::uint64_t>(entry.first);
    return memory != nullptr && address >= start && address + size <= start + memory->size;
  };
  require(std::ranges::any_of(state().objects, holds), "an address is in no allocation");
}

}  // namespace FakeCuda

namespace M::Cuda {

using namespace FakeCuda;

extern "C" {

CUresult cuInit(unsigned flags) {
  FAKE_ENTER(false);
  require(flags == 0, "`cuInit` takes no flags");
  state().is_initialized = !state().major_versions.empty();
  return state().is_initialized ? CUDA_SUCCESS : 100;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == 100 ? "CUDA_ERROR_NO_DEVICE" : nullptr;
#define NAME_IF(constant, value) \
  if (error == constant && *name == nullptr) *name = #constant;
  MLN_CUDA_FATAL_ERRORS(NAME_IF)
  return *name != nullptr ? CUDA_SUCCESS : 1;
}

CUresult cuDeviceGetCount(int* count) {
  FAKE_ENTER(false);
  *count = state().major_versions.size();
  return CUDA_SUCCESS;
}

// A handle is not its ordinal, so that one cannot pass for the other.
constexpr CUdevice kFirstDevice = 40;

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  FAKE_ENTER(false);
  *device = kFirstDevice + ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  FAKE_ENTER(false);
  std::snprintf(name, size, "Fake %d", device - kFirstDevice);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  FAKE_ENTER(false);
  const int major = state().major_versions.at(device - kFirstDevice);
  *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? major : 1;
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(std::size_t* bytes, CUdevice) {
  FAKE_ENTER(false);
  *bytes = 1 << 30;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  FAKE_ENTER(false);
  *context = reinterpret_cast<CUcontext>(&state());
  ++state().context_references;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice) {
  FAKE_ENTER(false, false);
  require(--state().context_references >= 0, "a context was released too often");
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
  FAKE_ENTER(false, false);
  require(context == reinterpret_cast<CUcontext>(&state()), "a handle is no context");
  ++context_depth();
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext*) {
  FAKE_ENTER(true, false);
  --context_depth();
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr* address, std::size_t size) {
  FAKE_ENTER();
  *address = reinterpret_cast<CUdeviceptr>(allocate(size, "device memory"));
  return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void** bytes, std::size_t size, unsigned flags) {
  FAKE_ENTER();
  *bytes = allocate(size, (flags & kHostAllocDeviceMap) != 0 ? "mapped memory" : "pinned memory");
  return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr* address, void* bytes, unsigned) {
  FAKE_ENTER();
  find(bytes, "mapped memory");
  *address = reinterpret_cast<CUdeviceptr>(bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  return destroy(__func__, reinterpret_cast<void*>(address), "device memory");
}

CUresult cuMemFreeHost(void* bytes) {
  return destroy(__func__, bytes, "mapped memory");
}

CUresult cuMemcpyAsync(CUdeviceptr target, CUdeviceptr source, std::size_t size, CUstream stream) {
  FAKE_ENTER();
  stream_of(stream).pending.emplace_back([=] {
    require_memory(target, size);
    require_memory(source, size);
    std::memcpy(reinterpret_cast<void*>(target), reinterpret_cast<void*>(source), size);
  });
  return CUDA_SUCCESS;
}

CUresult cuMemsetD32Async(CUdeviceptr target, unsigned word, std::size_t count, CUstream stream) {
  FAKE_ENTER();
  require(target % sizeof word == 0, "a fill is not aligned");
  stream_of(stream).pending.emplace_back([=] {
    require_memory(target, count * sizeof word);
    std::fill_n(reinterpret_cast<unsigned*>(target), count, word);
  });
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  FAKE_ENTER();
  make<CUstream, Stream>(stream, "stream");
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream handle) {
  FAKE_ENTER(true, false);
  Stream& stream = stream_of(handle);
  stream.run_until(stream.ended + stream.pending.size());
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(CUstream stream) {
  const std::lock_guard lock(state().mutex);
  require(stream_of(stream).pending.empty(), "nothing waited for a stream's work");
  return destroy(__func__, stream, "stream");
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  FAKE_ENTER();
  make<CUevent, Event>(event, "event").is_timed = (flags & CU_EVENT_DISABLE_TIMING) == 0;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent handle, CUstream stream) {
  FAKE_ENTER();
  Event& event = event_of(handle);
  event.stream = stream;
  event.position = stream_of(stream).ended + stream_of(stream).pending.size();
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
  FAKE_ENTER(true, false);
  return has_happened(event_of(event)) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent handle) {
  const std::lock_guard lock(state().mutex);
  // A failure of the work ends the work too.
  const Event& event = event_of(handle);
  if (event.stream != nullptr) stream_of(event.stream).run_until(event.position);
  return enter(__func__);
}

/// A millisecond for each piece of work between them.
CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) {
  FAKE_ENTER();
  for (const Event* event : {&event_of(start), &event_of(end)}) {
    require(event->is_timed && event->stream && has_happened(*event), "an event has no time");
  }
  *ms = event_of(end).position - event_of(start).position;
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent event) {
  return destroy(__func__, event, "event");
}
}

}  // namespace M::Cuda
