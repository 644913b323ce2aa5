// What the plans refuse and launch, which needs no device.

#include "gpu_kernels/harness.hpp"
#include "mlrt/kernels/gpu/primitives.hpp"
#include "mlrt/kernels/primitives.hpp"

namespace M::Kernels {
namespace {

using testing::HasSubstr;

GpuPlan plan_of(std::string_view name, const std::vector<std::int32_t>& scalars) {
  return Gpu::find_primitive(name)->plan(
      std::vector<std::uint32_t>(scalars.begin(), scalars.end()));
}

TEST(Plans, ExistForAllButQuantizing) {
  for (const KernelPrimitive& primitive : standard_primitives()) {
    EXPECT_EQ(primitive.gpu == nullptr, primitive.name.starts_with("mln_quantize"));
  }
}

TEST(Plans, RefuseWhatTheCpuDoes) {
  EXPECT_STREQ(plan_of("mln_matmul_q8", {-1, 1, 1}).error, "a size is negative");
  EXPECT_STREQ(plan_of("mln_embedding_q4", {1, 0, 1}).error, "the embedding table is empty");
  EXPECT_THAT(plan_of("mln_cache_append_f16", {2, 1, 8, 16, 0, 15}).error, HasSubstr("do not fit"));
  EXPECT_THAT(plan_of("mln_cache_attention_f16", {1, 1, 1, 8, 16, 0, -1, 0}).error,
              HasSubstr("is negative"));
}

TEST(Plans, RefuseWhatKernelsCannotReach) {
  const auto too_large = HasSubstr("32-bit indices");
  EXPECT_THAT(plan_of("mln_matmul_q4", {1, 65536, 32768}).error, too_large);
  EXPECT_THAT(plan_of("mln_matmul_f32", {65536, 32768, 1}).error, too_large);
  EXPECT_THAT(plan_of("mln_rms_norm_f32", {65536, 32768, 0}).error, too_large);
  EXPECT_THAT(plan_of("mln_cache_append_f16", {1, 8, 128, 1 << 20, 0, 0}).error, too_large);
  EXPECT_THAT(plan_of("mln_attention_f32", {3, 3, 1, 1, 1, 1, 1, 0, 0, 1 << 30, 0}).error,
              too_large);
  EXPECT_THAT(plan_of("mln_rotary_table_f32", {2, 1, INT32_MAX}).error, HasSubstr("32 bits"));
  EXPECT_STREQ(plan_of("mln_cache_attention_f32", {1, 1, 1, 513, 16, 0, 0, 0}).error,
               "a head is too large");
  // The output layer of a 70B Llama.
  EXPECT_EQ(plan_of("mln_matmul_q8", {1, 128256, 8192}).error, nullptr);
}

TEST(Plans, BindOneLayerOfACacheOfAnySize) {
  const GpuPlan plan = plan_of("mln_cache_append_f16", {1, 8, 128, 1 << 17, 31, 0});
  ASSERT_TRUE(plan.part);
  EXPECT_THAT(*plan.part, testing::FieldsAre(2, std::uint64_t{31} << 29, 1 << 29));
}

TEST(Plans, FillALargeCardInADecodeStep) {
  const auto workgroups = [](const GpuPlan& plan) {
    const auto [x, y, z] = plan.launches[0].workgroups;
    return x * y * z;
  };
  EXPECT_GE(workgroups(plan_of("mln_matmul_q8", {1, 2048, 2048})), 256U);
  EXPECT_GE(workgroups(plan_of("mln_cache_attention_f16", {1, 32, 8, 64, 4096, 0, 4095, 0})), 256U);
  EXPECT_FALSE(plan_of("mln_matmul_q8", {1, 2048, 2048}).product);
  EXPECT_TRUE(plan_of("mln_matmul_q8", {512, 2048, 2048}).product);
}

TEST(Plans, StayWithinAGridForAnyConstants) {
  constexpr std::int32_t kValues[] = {0,  1,    1,       1,       1,         2,  3,        16,
                                      64, 4096, 1 << 16, 1 << 30, INT32_MAX, -1, INT32_MIN};
  std::mt19937 generator(3);
  for (const KernelPrimitive& primitive : standard_primitives()) {
    if (primitive.gpu == nullptr) continue;
    int launches = 0;
    std::vector<std::uint32_t> constants(primitive.gpu->constant_count);
    for (int round = 0; round < 3000; ++round) {
      const std::size_t choices = 5 + round % (std::size(kValues) - 4);
      for (std::uint32_t& each : constants) each = kValues[generator() % choices];
      const GpuPlan plan = primitive.gpu->plan(constants);
      for (const GpuLaunch& launch : std::span(plan.launches).first(plan.launch_count)) {
        ++launches;
        ASSERT_LT(launch.kernel, primitive.gpu->kernels.size());
        for (const std::uint32_t count : launch.workgroups) {
          ASSERT_TRUE(count >= 1 && count <= 65535) << testing::PrintToString(constants);
        }
      }
    }
    EXPECT_GT(launches, 0) << primitive.name;
  }
}

}  // namespace
}  // namespace M::Kernels
