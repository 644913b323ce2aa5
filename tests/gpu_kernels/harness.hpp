#pragma once

// Gives one call to a GPU and to the CPU's plain reference.

#include <bit>
#include <cmath>
#include <cstring>

#include <gmock/gmock.h>

#include "gpu_kernels/runner.hpp"
#include "kernels/encodings.hpp"

namespace M::Kernels {

template <typename T>
Bytes bytes_of(const std::vector<T>& values) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(values.data());
  return {first, first + values.size() * sizeof(T)};
}

[[nodiscard]] Floats floats_of(const Bytes& bytes);

/// `count` floats that are all NaN.
inline Bytes unwritten(std::int64_t count) {
  return Bytes(count * sizeof(float), 0xff);
}

inline std::int64_t bits_of(float value) {
  return std::bit_cast<std::uint32_t>(value);
}

struct Call {
  std::string name;
  std::vector<Bytes> tensors;  ///< The last is the result.
  std::vector<std::int64_t> scalars;
};

/// The result of the CPU's plain loops.
[[nodiscard]] Bytes reference(Call call);

/// Each is within `tolerance` times its size or 1, or else the same infinity, or also NaN.
[[nodiscard]] testing::AssertionResult are_close(const Bytes& actual, const Bytes& expected,
                                                 double tolerance);

/// Its parameter is `vulkan`, `cuda` or `emulated`.
class GpuTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  /// The test fails if the call does, or if it changes another tensor.
  [[nodiscard]] Bytes result(const Call& call);
  /// Why the call failed, or nothing.
  [[nodiscard]] std::string failure(Call call);

  void expect_reference(const Call& call, double tolerance) {
    EXPECT_TRUE(are_close(result(call), reference(call), tolerance))
        << call.name << testing::PrintToString(call.scalars);
  }

  [[nodiscard]] Floats random(std::int64_t count, float deviation = 1);
  [[nodiscard]] Bytes noise(std::int64_t count) { return bytes_of(random(count)); }
  /// From `low` to `high`, both included.
  [[nodiscard]] std::int64_t between(std::int64_t low, std::int64_t high);
  /// How many random cases to try: `usual`, times the variable `PLEX_GPU_SWEEP`.
  [[nodiscard]] static int rounds(int usual);

 private:
  std::string run(Call& call);

  Runner* runner_ = nullptr;
  std::mt19937 generator_{7};
};

#define FOR_EACH_GPU(suite)                                                        \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values("vulkan", "cuda", "emulated"), \
                           [](const auto& device) { return device.param; })

}  // namespace M::Kernels
