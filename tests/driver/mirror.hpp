#pragma once

// The primitive `mln_mirror`: `output[i] = input[i] + weights[count - 1 - i]`, in two launches. Its
// constants are `count`, and the rows and outputs of a product that it offers unless they are 0.

#include "driver/rig.hpp"

namespace Testing {

class Mirror {
 public:
  Mirror() = default;
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;

  [[nodiscard]] std::span<const M::KernelPrimitive> primitives() const { return {&primitive_, 1}; }

  static void record(const Rig& rig, const M::Executable& placeholder, const M::Buffer& input,
                     const M::Buffer& weights, const M::Buffer& output, std::uint32_t rows = 0,
                     std::uint32_t outputs = 0) {
    const auto count = static_cast<std::uint32_t>(weights.size() / sizeof(std::uint32_t));
    // The workgroups of a primitive's dispatch mean nothing.
    rig.commands->dispatch({&placeholder,
                            placeholder.find_function("mln_mirror").value(),
                            {0, 0, 0},
                            std::array{count, rows, outputs},
                            std::array<M::BufferRange, 3>{{{&input}, {&weights}, {&output}}}});
  }

 private:
  static M::GpuPlan plan(std::span<const std::uint32_t> constants) {
    const std::uint32_t count = constants[0], rows = constants[1], outputs = constants[2];
    if (count == 0) return {.error = "there is nothing to mirror"};
    const M::GpuLaunch stash{0, {count, 1, 1}};
    const std::uint64_t bytes = count * sizeof(std::uint32_t);
    M::GpuPlan plan{{stash, {0, {count, 2, 1}}}, 2, bytes};
    if (rows != 0) plan.product = {stash, bytes, rows, outputs, count / outputs};
    return plan;
  }

  /// The one module of `file`, which starts with `start` and has its length in front.
  static std::span<const std::uint8_t> module_in(const Bytes& file, std::string_view start,
                                                 std::size_t element_size) {
    const auto* found = &*std::ranges::search(file, Bytes(start.begin(), start.end())).begin();
    std::uint32_t count = 0;
    std::memcpy(&count, found - sizeof count, sizeof count);
    return {found, count * element_size};
  }

  Bytes spirv_file_ = program("mirror", "vulkan");
  Bytes ptx_file_ = program("mirror", "cuda");
  std::span<const std::uint8_t> spirv_ = module_in(spirv_file_, "\x03\x02\x23\x07", 4);
  M::GpuKernel kernel_{"main",
                       {reinterpret_cast<const std::uint32_t*>(spirv_.data()), spirv_.size() / 4},
                       reinterpret_cast<const char*>(module_in(ptx_file_, "//\n", 1).data()),
                       1};
  M::GpuPrimitive gpu_{3, 3, {&kernel_, 1}, plan, "a weight is -1"};
  M::KernelPrimitive primitive_{.name = "mln_mirror", .gpu = &gpu_};
};

}  // namespace Testing
