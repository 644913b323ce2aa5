#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace M {
class StateContext;
}  // namespace M

namespace Mln {

/// Bounds the host memory that the artifacts of one Session can hold, which the limit on linear
/// memory does not: the states that they make, and the Buffers of their orchestration.
class Quota {
 public:
  /// Room for the caches of several models, most of which is never touched.
  static constexpr std::uint64_t kDefaultBytes = std::uint64_t{16} << 30;

  explicit Quota(std::uint64_t bytes = kDefaultBytes) : limit_(bytes) {}

  /// These two throw Diagnostic E3208 unless there is room for one more.
  void check_buffer(std::uint64_t size) const;
  void check_state(std::string_view name, std::uint64_t size) const;

  void add_buffer(std::uint64_t size) noexcept { buffer_bytes_ += size; }
  void remove_buffer(std::uint64_t size) noexcept { buffer_bytes_ -= size; }
  void add_state(std::uint64_t size) noexcept;
  /// For when all states have been replaced. The host's do not count.
  void count_anew(const M::StateContext& states) noexcept;

 private:
  std::uint64_t limit_;
  std::uint64_t buffer_bytes_ = 0;
  std::uint64_t state_bytes_ = 0;
  std::size_t states_ = 0;
};

}  // namespace Mln
