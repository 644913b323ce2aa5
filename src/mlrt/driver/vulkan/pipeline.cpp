#include "mlrt/driver/vulkan/pipeline.hpp"

#include "mlrt/driver/vulkan/spirv_file.hpp"

namespace M::Vulkan {
namespace {

class Shader final : public Gpu::Module {
 public:
  Shader(VulkanBackend& backend, std::span<const std::uint32_t> words)
      : backend_(backend), written_bindings_(written_bindings(words)) {
    const DeviceApi& api = backend.api();
    module_ =
        backend.create("vkCreateShaderModule", api.vkCreateShaderModule, api.vkDestroyShaderModule,
                       {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                        .codeSize = words.size_bytes(),
                        .pCode = words.data()});
  }

  std::unique_ptr<Gpu::Kernel> kernel(const Gpu::KernelSignature& signature) override {
    auto pipeline = std::make_unique<Pipeline>();
    pipeline->written_bindings = written_bindings_;
    create_layouts(*pipeline, signature);
    const VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module_.get(),
                  .pName = signature.name.c_str()},
        .layout = pipeline->layout.get()};
    const DeviceApi& api = backend_.api();
    VkPipeline handle = VK_NULL_HANDLE;
    backend_.check("vkCreateComputePipelines",
                   api.vkCreateComputePipelines(backend_.device(), VK_NULL_HANDLE, 1, &info,
                                                nullptr, &handle));
    pipeline->handle = {backend_.device(), handle, api.vkDestroyPipeline};
    return pipeline;
  }

 private:
  void create_layouts(Pipeline& pipeline, const Gpu::KernelSignature& signature) {
    const auto require_at_most = [&](std::uint32_t count, std::uint32_t limit, const char* things) {
      if (count <= limit) return;
      backend_.raise_past_limit(Mln::message("`{}`, with {} {},", signature.name, count, things),
                                std::to_string(limit));
    };
    constexpr std::uint32_t kWord = sizeof(std::uint32_t);
    const PhysicalDevice& physical = backend_.physical();
    const VkPhysicalDeviceLimits& limits = physical.properties.limits;
    require_at_most(
        signature.threads[0],
        std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]),
        "threads");
    require_at_most(signature.binding_count, physical.max_bindings, "buffers");
    require_at_most(signature.constant_count, limits.maxPushConstantsSize / kWord, "constants");

    std::vector<VkDescriptorSetLayoutBinding> bindings(signature.binding_count);
    for (std::uint32_t index = 0; index < bindings.size(); ++index) {
      bindings[index] = {index, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    }
    const DeviceApi& api = backend_.api();
    pipeline.set_layout =
        backend_.create("vkCreateDescriptorSetLayout", api.vkCreateDescriptorSetLayout,
                        api.vkDestroyDescriptorSetLayout,
                        {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                         .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR,
                         .bindingCount = signature.binding_count,
                         .pBindings = bindings.data()});
    VkDescriptorSetLayout set_layout = pipeline.set_layout.get();
    const VkPushConstantRange constants{VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                        signature.constant_count * kWord};
    pipeline.layout = backend_.create("vkCreatePipelineLayout", api.vkCreatePipelineLayout,
                                      api.vkDestroyPipelineLayout,
                                      {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .setLayoutCount = 1,
                                       .pSetLayouts = &set_layout,
                                       .pushConstantRangeCount = constants.size != 0 ? 1U : 0U,
                                       .pPushConstantRanges = &constants});
  }

  VulkanBackend& backend_;
  std::uint64_t written_bindings_;
  Owned<VkShaderModule> module_;
};

}  // namespace

std::unique_ptr<Gpu::Module> load_shader(VulkanBackend& backend,
                                         std::span<const std::uint8_t> code) {
  const auto* words = reinterpret_cast<const std::uint32_t*>(code.data());
  return std::make_unique<Shader>(backend, std::span(words, code.size() / sizeof *words));
}

}  // namespace M::Vulkan
