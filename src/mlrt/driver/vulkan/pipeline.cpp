#include "mlrt/driver/vulkan/pipeline.hpp"

#include "mlrt/driver/vulkan/spirv_edits.hpp"
#include "mlrt/driver/vulkan/spirv_file.hpp"

namespace M::Vulkan {
namespace {

class Shader final : public Gpu::Module {
 public:
  Shader(VulkanBackend& backend, std::span<const std::uint32_t> words)
      : backend_(backend), written_bindings_(written_bindings(words)) {
    words_ = with_strict_floats(words, backend.physical().keeps_special_floats);
  }

  std::unique_ptr<Gpu::Kernel> kernel(const Gpu::KernelSignature& given) override {
    auto pipeline = std::make_unique<Pipeline>();
    pipeline->written_bindings = written_bindings_;
    // IREE passes two words for each offset and extent, and a device may take only 32.
    pipeline->binds_constants =
        given.constant_count * kWord > backend_.physical().properties.limits.maxPushConstantsSize;
    Gpu::KernelSignature signature = given;
    if (pipeline->binds_constants) signature.constant_count = 0;
    const Owned<VkShaderModule> module = create_module(
        pipeline->binds_constants ? with_constants_in_buffer(words_, signature.binding_count++)
                                  : words_);
    create_layouts(*pipeline, signature);
    const VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module.get(),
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
  static constexpr std::uint32_t kWord = sizeof(std::uint32_t);

  Owned<VkShaderModule> create_module(std::span<const std::uint32_t> words) {
    const DeviceApi& api = backend_.api();
    return backend_.create("vkCreateShaderModule", api.vkCreateShaderModule,
                           api.vkDestroyShaderModule,
                           {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                            .codeSize = words.size_bytes(),
                            .pCode = words.data()});
  }

  void create_layouts(Pipeline& pipeline, const Gpu::KernelSignature& signature) {
    if (const std::uint32_t limit = backend_.physical().max_bindings;
        signature.binding_count > limit) {
      backend_.raise_past_limit(
          Mln::message("`{}`, with {} buffers,", signature.name, signature.binding_count),
          std::to_string(limit));
    }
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
  std::vector<std::uint32_t> words_;
};

}  // namespace

std::unique_ptr<Gpu::Module> load_shader(VulkanBackend& backend,
                                         std::span<const std::uint8_t> code) {
  const auto* words = reinterpret_cast<const std::uint32_t*>(code.data());
  return std::make_unique<Shader>(backend, std::span(words, code.size() / sizeof *words));
}

}  // namespace M::Vulkan
