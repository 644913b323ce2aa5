#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <deque>
#include <stdexcept>

#include "gpu_kernels/emulation/launch.hpp"
#include "gpu_kernels/runner.hpp"

namespace M::Kernels {
namespace {

// Bytes that end, but for their alignment, at a page that cannot be touched. NaN comes before them.
class FencedBytes {
 public:
  explicit FencedBytes(std::size_t size) : size_(size) {
    const std::size_t page = getpagesize();
    const std::size_t usable = (size / page + 2) * page;
    mapped_ = usable + 2 * page;
    mapping_ = static_cast<std::uint8_t*>(
        mmap(nullptr, mapped_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (mapping_ == MAP_FAILED || mprotect(mapping_ + page, usable, PROT_READ | PROT_WRITE) != 0) {
      throw std::bad_alloc();
    }
    std::memset(mapping_ + page, 0xff, usable);
    data_ = mapping_ + page + usable - (size + 15) / 16 * 16;
  }
  ~FencedBytes() { munmap(mapping_, mapped_); }
  FencedBytes(const FencedBytes&) = delete;
  FencedBytes& operator=(const FencedBytes&) = delete;

  [[nodiscard]] std::span<std::uint8_t> bytes() const { return {data_, size_}; }
  [[nodiscard]] float* floats() const { return reinterpret_cast<float*>(data_); }

 private:
  std::size_t size_;
  std::size_t mapped_;
  std::uint8_t* mapping_;
  std::uint8_t* data_;
};

// Stands for the vendor's library.
void multiply(const DenseProduct& product, const float* input, const float* weights,
              float* output) {
  for (std::size_t row = 0; row < product.rows; ++row) {
    for (std::size_t column = 0; column < product.outputs; ++column) {
      double sum = 0;
      for (std::size_t i = 0; i < product.inputs; ++i) {
        sum += double{input[row * product.inputs + i]} * weights[column * product.inputs + i];
      }
      output[row * product.outputs + column] = static_cast<float>(sum);
    }
  }
}

class EmulatedRunner final : public Runner {
 public:
  explicit EmulatedRunner(const std::string& library)
      : library_(dlopen(library.c_str(), RTLD_NOW), dlclose) {
    if (!library_) throw std::runtime_error(dlerror());
  }

  std::string run(const KernelPrimitive& primitive, std::vector<Bytes>& tensors,
                  std::span<const std::uint32_t> constants) override {
    const GpuPlan plan = primitive.gpu->plan(constants);
    if (plan.error != nullptr) return plan.error;
    std::deque<FencedBytes> memory;
    for (const Bytes& tensor : tensors) {
      std::ranges::copy(tensor, memory.emplace_back(tensor.size()).bytes().begin());
    }
    memory.emplace_back(plan.product ? plan.product->scratch_bytes : plan.scratch_bytes);
    std::uint32_t status = 0;

    Emulation::Parameters parameters{};
    auto* next = parameters.begin();
    for (const FencedBytes& each : memory)
      *next++ = reinterpret_cast<std::uintptr_t>(each.floats());
    if (plan.part) parameters[plan.part->binding] += plan.part->offset;
    *next++ = reinterpret_cast<std::uintptr_t>(&status);
    std::ranges::copy(constants, next);
    const auto launch = [&](const GpuLaunch& one) {
      const std::string name(primitive.gpu->kernels[one.kernel].name);
      reinterpret_cast<decltype(&emulated_launch)>(dlsym(library_.get(), "emulated_launch"))(
          dlsym(library_.get(), name.c_str()), one.workgroups, parameters);
    };

    if (plan.product) {
      launch(plan.product->unpack);
      multiply(*plan.product, memory.front().floats(), memory.back().floats(),
               memory[tensors.size() - 1].floats());
      if (plan.product->finish) launch(*plan.product->finish);
    } else {
      for (const GpuLaunch& one : std::span(plan.launches).first(plan.launch_count)) launch(one);
    }
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      std::ranges::copy(memory[i].bytes(), tensors[i].begin());
    }
    return status == 0 ? "" : primitive.gpu->failure;
  }

 private:
  std::unique_ptr<void, int (*)(void*)> library_;
};

}  // namespace

std::unique_ptr<Runner> emulated_runner(const std::string& library) {
  return std::make_unique<EmulatedRunner>(library);
}

}  // namespace M::Kernels
