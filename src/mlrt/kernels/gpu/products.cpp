#include "mlrt/kernels/gpu/plans.hpp"

namespace M::Kernels::Gpu {
namespace {

enum ProductKernel : std::uint32_t { kRow, kBand, kTiles, kUnpack, kFinish };

// With no more rows, half of each tile would be empty, and there would be too few of them.
constexpr std::int64_t kMostBandedRows = kTileSize / 2;
// From here on, unpacking the weights costs less than a vendor's product should save.
constexpr std::int64_t kLeastDenseRows = 128;
constexpr std::int64_t kMostDenseBytes = std::int64_t{256} << 20;

GpuPlan own_product(const LinearArguments& call, const Codec& codec) {
  if (call.rows > kMostBandedRows || call.inputs == 0 || call.inputs % kStripInputs != 0) {
    return plan_groups(blocks_of(call.rows, kTileSize) * blocks_of(call.outputs, kTileSize),
                       kTiles);
  }
  const std::int64_t strips = blocks_of(call.outputs, kStripWords * codec.word_rows);
  return plan_groups(strips * blocks_of(call.rows, kBandRows), call.rows == 1 ? kRow : kBand);
}

std::optional<DenseProduct> dense_product(const LinearArguments& call, const Codec& codec) {
  const std::int64_t bytes = call.outputs * call.inputs * std::int64_t{sizeof(float)};
  if (call.rows < kLeastDenseRows || bytes == 0 || bytes > kMostDenseBytes) return std::nullopt;
  const std::int64_t words =
      blocks_of(call.outputs, codec.word_rows) * blocks_of(call.inputs, codec.word_inputs);
  DenseProduct product{.unpack = launch(kUnpack, blocks_of(words, kThreads)),
                       .scratch_bytes = static_cast<std::uint64_t>(bytes),
                       .rows = static_cast<std::uint32_t>(call.rows),
                       .outputs = static_cast<std::uint32_t>(call.outputs),
                       .inputs = static_cast<std::uint32_t>(call.inputs)};
  if (call.has_bias != 0 || call.has_gelu != 0 || call.has_residual != 0) {
    product.finish = launch(kFinish, blocks_of(call.rows * call.outputs, kThreads));
  }
  return product;
}

template <const Codec& codec>
GpuPlan linear(const LinearArguments& call) {
  if (!fits({call.rows, call.inputs}) || !fits({call.rows, call.outputs}) ||
      !fits_packed(call.outputs, call.inputs)) {
    return {.error = kTooLarge};
  }
  GpuPlan plan = own_product(call, codec);
  plan.product = dense_product(call, codec);
  return plan;
}

template <const Codec& codec>
GpuPlan matmul(const MatMulArguments& call) {
  return linear<codec>({.rows = call.rows, .outputs = call.outputs, .inputs = call.inputs});
}

template <const Codec&... codecs>
std::vector<Definition> define_products() {
  const auto sources = {"product_row", "product_band", "product_tiles", "product_unpack"};
  return {
      define<MatMulArguments, matmul<codecs>>(std::string("mln_matmul_") + codecs.name, sources)...,
      define<LinearArguments, linear<codecs>>(std::string("mln_linear_") + codecs.name, sources,
                                              "mln_linear_any_product_finish")...};
}

}  // namespace

std::vector<Definition> products() {
  return define_products<kF32, kF16, kBF16, kQ8, kQ4>();
}

}  // namespace M::Kernels::Gpu
