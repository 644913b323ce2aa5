#include "asyncrt/cpu_quota.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>

#include <asyncrt/thread_pool.hpp>

#include "base/checked.hpp"

namespace M {
namespace {

std::optional<std::size_t> quota_of(const std::string& group, bool is_version_2) {
  // No limit is written `max` in version 2, which leaves 0 here, and -1 in version 1.
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (is_version_2) {
    std::ifstream(group + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(group + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(group + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return Mln::ceil_div(quota, period);
}

}  // namespace

std::optional<std::size_t> cgroup_cpu_quota(const std::string& membership,
                                            const std::string& mount) {
  std::optional<std::size_t> tightest;
  std::ifstream lines(membership);
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(lines, id, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, path)) {
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const std::string root = is_version_2 ? mount : mount + "/cpu";
    for (std::size_t end = path.size(); end != std::string::npos; end = path.rfind('/')) {
      path.resize(end);
      if (const auto quota = quota_of(root + path, is_version_2)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
    }
  }
  return tightest;
}

std::size_t available_concurrency() {
  cpu_set_t allowed[8] = {};  // One set holds 1,024 CPUs, and the kernel may have 8,192.
  if (sched_getaffinity(0, sizeof allowed, allowed) != 0) return 1;
  const std::size_t cpus = CPU_COUNT_S(sizeof allowed, allowed);
  const auto quota = cgroup_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
  return std::min({cpus, quota.value_or(cpus), ThreadPool::kMaxThreads});
}

}  // namespace M
