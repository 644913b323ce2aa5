#include "mlrt/driver/vulkan/recording.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/checked.hpp"
#include "mlrt/driver/vulkan/pipeline.hpp"

namespace M::Vulkan {
namespace {

using Gpu::Region;
using Gpu::Step;

constexpr VkPipelineStageFlags kWorkStages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags kReads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

VkBuffer buffer_of(const Region& region) {
  return std::bit_cast<VkBuffer>(region.block);
}

/// The ranges that the steps since the last barrier name.
///
/// IREE binds a whole arena to each of several dispatches that use parts of it. The validation
/// layer cannot tell that from a race, so such steps get a barrier, and what it passes is what
/// runs.
class Footprint {
 public:
  [[nodiscard]] bool conflicts_with(const Step& step, std::span<const Region> regions) const {
    if (uses_.size() > kMaxUses) return true;
    for (std::size_t index = 0; index < regions.size(); ++index) {
      for (const auto& [region, is_written] : uses_) {
        if (region.overlaps(regions[index]) && (is_written || writes(step, index))) return true;
      }
    }
    return false;
  }

  void add(const Step& step, std::span<const Region> regions) {
    for (std::size_t index = 0; index < regions.size(); ++index) {
      uses_.emplace_back(regions[index], writes(step, index));
    }
  }

  void clear() { uses_.clear(); }

 private:
  /// Bounds the search.
  static constexpr std::size_t kMaxUses = 64;

  static bool writes(const Step& step, std::size_t index) {
    if (step.kind != Step::Kind::Launch) return index + 1 == step.region_count;
    return (static_cast<const Pipeline*>(step.kernel)->written_bindings >> index % 64 & 1) != 0;
  }

  std::vector<std::pair<Region, bool>> uses_;
};

/// It has a pool of its own, since recording in one pool from two threads is not allowed.
class CommandRecording final : public Gpu::Recording {
 public:
  explicit CommandRecording(VulkanBackend& backend)
      : backend_(backend),
        api_(backend.api()),
        device_(backend.device()),
        pool_(backend.create("vkCreateCommandPool", api_.vkCreateCommandPool,
                             api_.vkDestroyCommandPool,
                             {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                              .queueFamilyIndex = backend.physical().queue_family})),
        fence_(backend.create("vkCreateFence", api_.vkCreateFence, api_.vkDestroyFence,
                              {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO})) {
    const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                           pool_.get(), VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    backend.check("vkAllocateCommandBuffers",
                  api_.vkAllocateCommandBuffers(device_, &info, &commands_));
  }

  void record(const Gpu::Batch& batch, const Gpu::Batch*) override {
    backend_.check("vkResetCommandPool", api_.vkResetCommandPool(device_, pool_.get(), 0));
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    backend_.check("vkBeginCommandBuffer", api_.vkBeginCommandBuffer(commands_, &begin));
    reset_timestamps(std::ranges::count(batch.steps, Step::Kind::Timestamp, &Step::kind));
    bound_ = nullptr;
    for (const Step& step : batch.steps) {
      if (step.kind == Step::Kind::Barrier && &step == &batch.steps.back()) break;
      add(step, batch.regions_of(step), batch.constants_of(step));
    }
    // It also holds back all that is submitted later, so no batch needs one at its start.
    add_barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
    backend_.check("vkEndCommandBuffer", api_.vkEndCommandBuffer(commands_));
  }

  void launch() override {
    VkFence fence = fence_.get();
    backend_.check("vkResetFences", api_.vkResetFences(device_, 1, &fence));
    backend_.submit(commands_, fence);
  }

  bool has_ended() override {
    const VkResult status = api_.vkGetFenceStatus(device_, fence_.get());
    backend_.check("vkGetFenceStatus", status);
    return status == VK_SUCCESS;
  }

  void wait() override {
    // A lost device ends the wait too. After any failure the work's state is unknown.
    VkFence fence = fence_.get();
    const VkResult result = api_.vkWaitForFences(device_, 1, &fence, VK_TRUE, UINT64_MAX);
    if (result != VK_SUCCESS) backend_.raise_lost(describe("vkWaitForFences", result));
  }

  std::vector<std::int64_t> timestamps() override {
    if (timestamp_count_ == 0) return {};
    std::vector<std::uint64_t> ticks(timestamp_count_);
    backend_.check(
        "vkGetQueryPoolResults",
        api_.vkGetQueryPoolResults(device_, queries_.get(), 0, timestamp_count_,
                                   std::span(ticks).size_bytes(), ticks.data(), sizeof ticks[0],
                                   VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    const PhysicalDevice& physical = backend_.physical();
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - physical.timestamp_bits);
    const double period_ns = physical.properties.limits.timestampPeriod;
    std::vector<std::int64_t> times(ticks.size());
    std::ranges::transform(ticks, times.begin(), [&](std::uint64_t tick) {
      return static_cast<std::int64_t>(period_ns * ((tick - ticks[0]) & mask));
    });
    return times;
  }

 private:
  void reset_timestamps(std::uint32_t count) {
    timestamp_count_ = 0;
    if (count == 0) return;
    queries_ = backend_.create("vkCreateQueryPool", api_.vkCreateQueryPool, api_.vkDestroyQueryPool,
                               {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                .queryCount = count});
    api_.vkCmdResetQueryPool(commands_, queries_.get(), 0, count);
  }

  void add(const Step& step, std::span<const Region> regions,
           std::span<const std::uint32_t> constants) {
    if (!regions.empty() && footprint_.conflicts_with(step, regions)) add_barrier();
    footprint_.add(step, regions);
    switch (step.kind) {
      case Step::Kind::Launch:
        return add_launch(step, regions, constants);
      case Step::Kind::Copy: {
        const VkBufferCopy copy{regions[0].offset, regions[1].offset, regions[1].length};
        return api_.vkCmdCopyBuffer(commands_, buffer_of(regions[0]), buffer_of(regions[1]), 1,
                                    &copy);
      }
      case Step::Kind::Fill:
        return api_.vkCmdFillBuffer(commands_, buffer_of(regions[0]), regions[0].offset,
                                    regions[0].length, constants[0]);
      case Step::Kind::Barrier:
        return add_barrier();
      case Step::Kind::Timestamp:
        return api_.vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                        queries_.get(), timestamp_count_++);
      case Step::Kind::Product:
        backend_.raise_failed("it has no library for products");
    }
  }

  void add_launch(const Step& step, std::span<const Region> regions,
                  std::span<const std::uint32_t> constants) {
    const auto& pipeline = static_cast<const Pipeline&>(*step.kernel);
    if (std::exchange(bound_, &pipeline) != &pipeline) {
      api_.vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle.get());
    }
    if (!regions.empty()) {
      buffers_.resize(regions.size());
      writes_.resize(regions.size());
      for (std::uint32_t index = 0; index < regions.size(); ++index) {
        const Region& region = regions[index];
        // A shader may read its last bytes as part of a word. Allocations are padded for that.
        const std::uint64_t end = Mln::round_up(region.offset + region.length, sizeof constants[0]);
        buffers_[index] = {buffer_of(region), region.offset, end - region.offset};
        writes_[index] = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                          .dstBinding = index,
                          .descriptorCount = 1,
                          .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                          .pBufferInfo = &buffers_[index]};
      }
      api_.vkCmdPushDescriptorSetKHR(commands_, VK_PIPELINE_BIND_POINT_COMPUTE,
                                     pipeline.layout.get(), 0, writes_.size(), writes_.data());
    }
    if (!constants.empty()) {
      api_.vkCmdPushConstants(commands_, pipeline.layout.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                              constants.size_bytes(), constants.data());
    }
    const auto [x, y, z] = step.workgroups;
    api_.vkCmdDispatch(commands_, x, y, z);
  }

  void add_barrier(VkPipelineStageFlags more_stages = 0, VkAccessFlags more_accesses = 0) {
    const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, kWrites,
                                  kReads | kWrites | more_accesses};
    api_.vkCmdPipelineBarrier(commands_, kWorkStages, kWorkStages | more_stages, 0, 1, &barrier, 0,
                              nullptr, 0, nullptr);
    footprint_.clear();
  }

  VulkanBackend& backend_;
  const DeviceApi& api_;
  VkDevice device_;
  Owned<VkQueryPool> queries_;
  Owned<VkCommandPool> pool_;
  Owned<VkFence> fence_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  std::uint32_t timestamp_count_ = 0;

  // While it records.
  Footprint footprint_;
  const Pipeline* bound_ = nullptr;
  std::vector<VkDescriptorBufferInfo> buffers_;
  std::vector<VkWriteDescriptorSet> writes_;
};

class CommandStream final : public Gpu::Stream {
 public:
  explicit CommandStream(VulkanBackend& backend) : backend_(backend) {}

  std::unique_ptr<Gpu::Recording> create_recording() override {
    return std::make_unique<CommandRecording>(backend_);
  }

 private:
  VulkanBackend& backend_;
};

}  // namespace

std::unique_ptr<Gpu::Stream> create_command_stream(VulkanBackend& backend) {
  return std::make_unique<CommandStream>(backend);
}

}  // namespace M::Vulkan
