#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace Faults {

/// Kept by the functions that stand in for those which make and end them.
inline std::atomic<std::int64_t> live_objects{0};
inline std::atomic<std::int64_t> live_mappings{0};
inline std::atomic<std::int64_t> live_threads{0};

/// What the process holds, which must be the same before a Runtime and after it.
struct Holdings {
  [[nodiscard]] static Holdings now();
  [[nodiscard]] std::string text() const;
  bool operator==(const Holdings&) const = default;

  std::int64_t objects;
  std::int64_t mappings;
  std::int64_t threads;
  std::int64_t descriptors;
  std::int64_t mapped_memory_files;  ///< Those of Wasmtime and of the loader too.
  std::int64_t files;                ///< Beside the saved state.
};

}  // namespace Faults
