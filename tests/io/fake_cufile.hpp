#pragma once

#include <sys/types.h>

#include <atomic>

namespace Testing {

/// How the fake cuFile behaves, and what it has seen. The library exports one as `fake_cufile`.
struct FakeCuFile {
  int open_code = 0;
  int register_code = 0;
  /// What a transfer returns once this many more have succeeded. Never, if negative.
  ssize_t failure = 0;
  int transfers_before_failure = -1;

  std::atomic<int> opens = 0;
  std::atomic<int> handles = 0;
};

}  // namespace Testing
