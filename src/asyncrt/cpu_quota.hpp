#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace M {

/// The tightest CPU quota of a process's cgroups and their ancestors, in CPUs, rounded up.
/// `membership` is a file like `/proc/self/cgroup`, and `mount` a folder like `/sys/fs/cgroup`.
[[nodiscard]] std::optional<std::size_t> cgroup_cpu_quota(const std::string& membership,
                                                          const std::string& mount);

}  // namespace M
