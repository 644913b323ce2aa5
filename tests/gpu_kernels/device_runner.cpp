#include <flatbuffers/flatbuffers.h>
#include <gtest/gtest.h>

#include <cstring>
#include <map>

#include <mlrt/driver.hpp>

#include "gpu_kernels/runner.hpp"

namespace M::Kernels {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;
using Table = flatbuffers::Offset<void>;

// A table whose fields are given by number: first its references, and then its numbers.
Table table_of(Builder& builder, const std::map<int, Table>& references,
               const std::map<int, std::uint32_t>& numbers = {}) {
  const auto start = builder.StartTable();
  const auto slot = flatbuffers::FieldIndexToOffset;
  for (const auto& [field, value] : references) builder.AddOffset(slot(field), value);
  for (const auto& [field, value] : numbers) builder.AddElement(slot(field), value, 0U);
  return {builder.EndTable(start)};
}

template <typename T>
Table list_of(Builder& builder, const std::vector<T>& elements) {
  return builder.CreateVector(elements).Union();
}

// After IREE's `vulkan_executable_def.fbs`.
Table vulkan_root(Builder& builder, const KernelPrimitive& primitive) {
  constexpr std::uint32_t kStorageBuffer = 7;
  constexpr std::uint32_t kComputeStage = 0x20;
  struct PushRange {
    std::uint32_t stages, offset, size;
  };
  std::vector<Table> bindings;
  bindings.reserve(primitive.gpu->binding_count);
  for (std::uint32_t i = 0; i < primitive.gpu->binding_count; ++i) {
    bindings.push_back(table_of(builder, {}, {{0, i}, {1, kStorageBuffer}, {2, 1}}));
  }
  const PushRange range{kComputeStage, 0, 4 * primitive.gpu->constant_count};
  const Table set = table_of(builder, {{0, list_of(builder, bindings)}});
  const Table layout = table_of(builder, {{0, list_of(builder, std::vector{0U})},
                                          {1, builder.CreateVectorOfStructs(&range, 1).Union()}});
  const Table pipeline =
      table_of(builder, {{1, builder.CreateString(std::string(primitive.name)).Union()}});
  return table_of(builder, {{0, list_of(builder, std::vector{pipeline})},
                            {1, list_of(builder, std::vector{set})},
                            {2, list_of(builder, std::vector{layout})}});
}

// After IREE's `cuda_executable_def.fbs`.
Table cuda_root(Builder& builder, const KernelPrimitive& primitive) {
  const std::vector<std::uint64_t> binding_flags(primitive.gpu->binding_count);
  const Table entry = table_of(builder,
                               {{1, builder.CreateString(std::string(primitive.name)).Union()},
                                {5, list_of(builder, binding_flags)}},
                               {{4, primitive.gpu->constant_count}});
  return table_of(builder, {{0, list_of(builder, std::vector{entry})}});
}

// An executable with one export, which stands for the primitive.
Bytes executable_for(const KernelPrimitive& primitive, bool is_cuda) {
  constexpr std::size_t kHeaderBytes = 64;
  Builder builder;
  builder.Finish((is_cuda ? cuda_root : vulkan_root)(builder, primitive));
  const std::uint64_t size = builder.GetSize();
  Bytes file(kHeaderBytes + size);
  std::memcpy(file.data(), is_cuda ? "CDA1" : "VKE1", 4);
  std::memcpy(&file[8], &size, sizeof size);
  std::memcpy(&file[kHeaderBytes], builder.GetBufferPointer(), size);
  return file;
}

class DeviceRunner final : public Runner {
 public:
  explicit DeviceRunner(const std::string& driver)
      : device_(DriverRegistry().open(driver)), queue_(device_->create_queue()) {}

  std::string run(const KernelPrimitive& primitive, std::vector<Bytes>& tensors,
                  std::span<const std::uint32_t> constants) override {
    // NaN, on both sides of each tensor and inside its binding at the far one.
    const Bytes guard(256, 0xff);
    std::vector<Buffer> buffers;
    std::vector<BufferRange> bindings;
    buffers.reserve(tensors.size());
    for (Bytes contents : tensors) {
      contents.insert(contents.begin(), guard.begin(), guard.end());
      contents.insert(contents.end(), guard.begin(), guard.end());
      buffers.push_back(device_->allocate(contents.size(), MemoryKind::Device));
      buffers.back().write(0, contents);
      bindings.push_back({&buffers.back(), guard.size()});
    }
    const std::string failure = dispatch(primitive, constants, bindings);
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      Bytes contents(buffers[i].size());
      buffers[i].read(0, contents);
      EXPECT_EQ(Bytes(contents.begin(), contents.begin() + guard.size()), guard) << "before " << i;
      EXPECT_EQ(Bytes(contents.end() - guard.size(), contents.end()), guard) << "after " << i;
      tensors[i].assign(contents.begin() + guard.size(), contents.end() - guard.size());
    }
    return failure;
  }

 private:
  std::string dispatch(const KernelPrimitive& primitive, std::span<const std::uint32_t> constants,
                       std::span<const BufferRange> bindings) {
    const bool is_cuda = device_->info().driver == "cuda";
    const auto executable =
        device_->load_executable(is_cuda ? "cuda-nvptx-fb" : "vulkan-spirv-fb",
                                 executable_for(primitive, is_cuda), {}, {&primitive, 1});
    const auto commands = device_->create_command_buffer();
    const auto timeline = device_->create_timeline();
    const TimePoint done{timeline.get(), 1};
    try {
      commands->dispatch({executable.get(), 0, {1, 1, 1}, constants, bindings});
      commands->finish();
      queue_->submit({.commands = commands.get(), .signals = {&done, 1}});
      timeline->wait(1);
    } catch (const Mln::Diagnostic& failure) {
      return failure.what();
    }
    return "";
  }

  std::shared_ptr<Device> device_;
  std::unique_ptr<Queue> queue_;
};

}  // namespace

std::unique_ptr<Runner> device_runner(const std::string& driver) {
  return std::make_unique<DeviceRunner>(driver);
}

}  // namespace M::Kernels
