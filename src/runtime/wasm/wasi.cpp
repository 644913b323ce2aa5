// WASI preview 1 as the sandbox offers it: clocks and random numbers, no arguments, an empty
// environment, no files or sockets, and output that goes nowhere. Wasmtime's own would start
// threads in the host, and could sleep through a cancellation.

#include <sys/random.h>

#include <algorithm>
#include <array>
#include <chrono>

#include <mln/error.hpp>

#include "runtime/wasm/host_function.hpp"

namespace Mln {
namespace {

using U32 = std::uint32_t;

enum Errno : U32 { kSuccess = 0, kBadDescriptor = 8, kInvalid = 28, kIoError = 29, kNoSystem = 52 };

constexpr U32 kRealTimeClock = 0;
constexpr U32 kMonotonicClock = 1;
constexpr U32 kStandardOutput = 1;
constexpr U32 kStandardError = 2;
constexpr U32 kMaxPieces = 1024;
constexpr std::size_t kLastWordsBytes = 512;

constexpr Error kExited{3202, "orchestration exited with status {}"};

U32 count_nothing(Guest& guest, U32 count, U32 bytes) {
  guest.memory.store(count, U32{0});
  guest.memory.store(bytes, U32{0});
  return kSuccess;
}

U32 list_nothing(Guest&, U32, U32) {
  return kSuccess;
}

U32 clock_res_get(Guest& guest, U32 clock, U32 result) {
  if (clock > kMonotonicClock) return kInvalid;
  guest.memory.store(result, std::uint64_t{1});
  return kSuccess;
}

U32 clock_time_get(Guest& guest, U32 clock, std::uint64_t /*precision*/, U32 result) {
  if (clock > kMonotonicClock) return kInvalid;
  const std::chrono::nanoseconds now = clock == kRealTimeClock
                                           ? std::chrono::system_clock::now().time_since_epoch()
                                           : std::chrono::steady_clock::now().time_since_epoch();
  guest.memory.store(result, std::int64_t{now.count()});
  return kSuccess;
}

U32 random_get(Guest& guest, U32 destination, U32 size) {
  for (auto rest = guest.memory.bytes(destination, size); !rest.empty();) {
    const ssize_t count = ::getrandom(rest.data(), rest.size(), 0);
    if (count < 0 && errno != EINTR) return kIoError;
    if (count > 0) rest = rest.subspan(static_cast<std::size_t>(count));
  }
  return kSuccess;
}

U32 fd_write(Guest& guest, U32 descriptor, U32 pieces, U32 count, U32 written) {
  if (descriptor != kStandardOutput && descriptor != kStandardError) return kBadDescriptor;
  if (count > kMaxPieces) return kInvalid;
  const auto tail = [](std::string_view text) {
    return std::string(text.substr(text.size() - std::min(text.size(), kLastWordsBytes)));
  };
  U32 total = 0;
  for (const auto [address, size] : guest.memory.array<std::array<U32, 2>>(pieces, count)) {
    const std::string_view text = guest.memory.text(address, size);
    if (descriptor == kStandardError) guest.last_words = tail(guest.last_words + tail(text));
    total += size;
  }
  guest.memory.store(written, total);
  return kSuccess;
}

/// The C library probes descriptors with this, until it is told that there are no more.
U32 fd_prestat_get(Guest&, U32, U32) {
  return kBadDescriptor;
}

void proc_exit(Guest&, U32 status) {
  raise(diagnostic(kExited, status).with_help("return from `forward`, or call `Mln::raise`"));
}

U32 not_offered(Guest&) {
  return kNoSystem;
}

constexpr std::array kWasiCalls{
    host_function<count_nothing>("args_sizes_get"),
    host_function<list_nothing>("args_get"),
    host_function<count_nothing>("environ_sizes_get"),
    host_function<list_nothing>("environ_get"),
    host_function<clock_res_get>("clock_res_get"),
    host_function<clock_time_get>("clock_time_get"),
    host_function<random_get>("random_get"),
    host_function<fd_write>("fd_write"),
    host_function<fd_prestat_get>("fd_prestat_get"),
    host_function<proc_exit>("proc_exit"),
};

}  // namespace

HostFunction find_wasi_call(std::string_view name, std::string_view parameters) {
  const auto* found = std::ranges::find(kWasiCalls, name, &HostFunction::name);
  if (found != kWasiCalls.end()) return *found;
  HostFunction refusal = host_function<not_offered>(name);
  refusal.parameters = parameters;
  return refusal;
}

}  // namespace Mln
