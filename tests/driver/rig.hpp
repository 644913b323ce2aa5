#pragma once

// A device with a queue, and the device code of `programs/`.

#include <cstring>
#include <filesystem>
#include <fstream>
#include <numeric>

#include <mlrt/driver.hpp>
#include <mlrt/gpu_primitive.hpp>

#include "base/device_uri.hpp"
#include "support/diagnostics.hpp"
#include "support/validation_log.hpp"

namespace Testing {

using Bytes = std::vector<std::uint8_t>;
using Words = std::vector<std::uint32_t>;

template <typename Values = Bytes>
Values contents(const M::Buffer& buffer) {
  Values values(buffer.size() / sizeof(typename Values::value_type));
  buffer.read(0, {reinterpret_cast<std::uint8_t*>(values.data()), buffer.size()});
  return values;
}

inline Words counting(std::size_t count, std::uint32_t first = 0) {
  Words words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

/// `programs/<name>.mlir`, compiled for `backend`.
inline Bytes program(std::string_view name, std::string_view backend) {
  const auto path = std::filesystem::canonical("/proc/self/exe").parent_path() / "driver" /
                    Mln::message("{}.{}", name, backend);
  Bytes bytes(std::filesystem::file_size(path));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
  return bytes;
}

struct Rig {
  void open(std::string_view uri) {
    close();
    device = M::DriverRegistry().open(uri);
    commands = device->create_command_buffer();
    queue = device->create_queue();
  }

  void close() {
    queue.reset();
    commands.reset();
    kernels.reset();
    device.reset();
  }

  [[nodiscard]] std::string_view backend() const { return Mln::backend_of(device->info().driver); }

  [[nodiscard]] std::string_view format() const {
    for (const char* known : {"vulkan-spirv-fb", "cuda-nvptx-fb", "embedded-elf-x86_64"}) {
      if (device->query("hal.executable.format", known) == 1) return known;
    }
    return "embedded-elf-arm_64";
  }

  [[nodiscard]] std::unique_ptr<M::Executable> load(
      std::string_view name, std::span<const M::KernelPrimitive> primitives = {}) const {
    return device->load_executable(format(), program(name, backend()), {}, primitives);
  }

  [[nodiscard]] M::Buffer zeros(std::size_t size) const {
    return device->allocate(size, M::MemoryKind::Zeroed);
  }

  template <typename Values>
  [[nodiscard]] M::Buffer holding(const Values& values,
                                  M::MemoryKind kind = M::MemoryKind::Device) const {
    const M::Buffer buffer = device->allocate(std::span(values).size_bytes(), kind);
    buffer.write(0, {reinterpret_cast<const std::uint8_t*>(values.data()), buffer.size()});
    return buffer;
  }

  /// Records `output = input * scale + bias`, and a barrier.
  void affine(M::BufferRange input, M::BufferRange output, std::array<std::uint32_t, 3> grid,
              std::uint32_t scale, std::uint32_t bias, std::uintptr_t tag = 0) {
    if (!kernels) kernels = load("kernels");
    commands->dispatch({kernels.get(), kernels->find_function("affine").value(), grid,
                        std::array{scale, bias}, std::array{input, output}, tag});
    commands->barrier();
  }

  /// Submits `commands`, and waits for them on a timeline of their own.
  void run(const std::vector<M::BufferRange>& table = {},
           const M::Cancellation* cancellation = nullptr,
           std::vector<M::DispatchTime>* times = nullptr) const {
    const auto timeline = device->create_timeline();
    const M::TimePoint done{timeline.get(), 1};
    queue->submit({{}, commands.get(), table, {&done, 1}, cancellation, times});
    timeline->wait(1);
  }

  /// Runs what has been recorded, and starts a new recording.
  void flush() const {
    commands->finish();
    run();
    commands->reset();
  }

  std::shared_ptr<M::Device> device;
  std::unique_ptr<M::Executable> kernels;
  std::unique_ptr<M::CommandBuffer> commands;
  std::unique_ptr<M::Queue> queue;
};

/// Its parameter is a device's URI. It skips if that is absent, and fails if it is broken.
class OnDevice : public testing::TestWithParam<std::string>, public Rig {
 protected:
  void SetUp() override {
    try {
      open(GetParam());
    } catch (const Mln::Diagnostic& failure) {
      if (failure.code() != "E3403" && failure.code() != "E3404") throw;
      GTEST_SKIP() << failure.message();
    }
  }
};

inline const auto kAllDevices =
    testing::Values("local-sync://", "local-task://", "vulkan://", "cuda://0");
inline const auto kGpus = testing::Values("vulkan://", "cuda://0");

inline std::string device_name(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param.substr(0, info.param.find(':'));
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace Testing
