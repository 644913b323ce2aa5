#include "faults/host/faults.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <optional>
#include <utility>

namespace Faults {
namespace {

std::atomic<Kind> armed{Kind::None};
std::atomic<std::int64_t> calls_left{0};
std::atomic<bool> is_lasting{false};
/// The resource that is limited, and its limit before.
std::optional<std::pair<int, rlimit>> lifted_by_disarm;

void set_limit(int resource, rlim_t most) {
  rlimit before{};
  getrlimit(resource, &before);
  if (!lifted_by_disarm) lifted_by_disarm = {resource, before};
  const rlimit limit{most, before.rlim_max};
  setrlimit(resource, &limit);
}

rlim_t first_free_descriptor() {
  const int descriptor = dup(STDERR_FILENO);
  close(descriptor);
  return descriptor;
}

rlim_t address_space_in_use() {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

void arm(Kind kind, std::int64_t index, bool lasts) {
  calls_left = index;
  is_lasting = lasts;
  armed = kind;
}

void disarm() {
  armed = Kind::None;
  if (const auto old = std::exchange(lifted_by_disarm, {})) setrlimit(old->first, &old->second);
}

bool has_struck() {
  return calls_left < 0;
}

bool strikes(Kind kind) {
  if (armed != kind) return false;
  const std::int64_t left = calls_left--;
  return left == 0 || (left < 0 && is_lasting);
}

void offer_limits() {
  constexpr rlim_t kMostDescriptors = 12;
  constexpr rlim_t kMostBytes = rlim_t{512} << 20;
  if (has_struck()) return;
  for (rlim_t room = 0; room < kMostDescriptors; ++room) {
    if (strikes(Kind::Descriptors)) return set_limit(RLIMIT_NOFILE, first_free_descriptor() + room);
  }
  for (rlim_t room = 0; room < kMostBytes; room += room / 2 + 4096) {
    if (strikes(Kind::AddressSpace)) return set_limit(RLIMIT_AS, address_space_in_use() + room);
  }
}

}  // namespace Faults
