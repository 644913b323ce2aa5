#include <type_traits>

#include "mlrt/kernels/dispatch/calls.hpp"

namespace M::Kernels::Dispatch {
namespace {

template <typename Block>
const QuantizedKernels& quantized_kernels(const KernelContext& context) {
  return *(std::is_same_v<Block, Q8Block> ? kernels(context).q8 : kernels(context).q4);
}

template <typename Block>
Refusal quantize(const QuantizeArguments& call, const KernelContext& context) {
  const std::int64_t row_bytes = blocks_of(call.inputs, kGroupInputs) * Block::kActivationBytes;
  const auto quantize_row = quantized_kernels<Block>(context).quantize_row;
  for (auto [row, end] = share(call.rows, call.tile); row < end; ++row) {
    quantize_row(call.input.as<float>() + row * call.inputs, call.inputs,
                 call.output.as<std::uint8_t>() + row * row_bytes);
  }
  return nullptr;
}

/// How one format's products are done.
struct Multiplier {
  void (*kernel)(const MatMulJob&);
  std::int64_t row_bytes;
  std::int64_t panel_bytes;
};

template <auto kernel, auto panel_bytes>
Multiplier of_floats(std::int64_t inputs, const KernelContext& context) {
  return {kernels(context).matmul->*kernel, inputs * std::int64_t{sizeof(float)},
          panel_bytes(inputs)};
}

template <typename Block>
Multiplier of_blocks(std::int64_t inputs, const KernelContext& context) {
  const std::int64_t groups = blocks_of(inputs, kGroupInputs);
  return {quantized_kernels<Block>(context).multiply, groups * Block::kActivationBytes,
          groups * std::int64_t{sizeof(Block)}};
}

constexpr auto kF32 = of_floats<&MatMulKernels::f32, f32_panel_bytes>;
constexpr auto kF16 = of_floats<&MatMulKernels::f16, half_panel_bytes>;
constexpr auto kBF16 = of_floats<&MatMulKernels::bf16, half_panel_bytes>;

// Neighbouring tiles have the same rows and neighbouring panels, so a worker keeps its activations
// in cache and reads the weights in order.
void multiply_tile(const LinearArguments& call, const Multiplier& multiplier, void* scratch) {
  const std::int64_t bands =
      blocks_of(call.rows, matmul_tiling(call.outputs, call.inputs).rows_per_tile);
  const std::int64_t panels = blocks_of(call.outputs, kPanelRows);
  const std::int64_t jobs = blocks_of(panels, kJobPanels);
  for (auto [piece, end] = share(bands * jobs, call.tile); piece < end; ++piece) {
    const Range rows = share(call.rows, {piece / jobs, bands});
    MatMulJob job{.input = call.input.as<std::uint8_t>() + rows.begin * multiplier.row_bytes,
                  .rows = rows.end - rows.begin,
                  .inputs = call.inputs,
                  .output_stride = call.outputs,
                  .has_gelu = call.has_gelu != 0,
                  .scratch = scratch};
    for (std::int64_t panel = piece % jobs; panel < panels; panel += jobs) {
      const std::int64_t column = panel * kPanelRows;
      const std::int64_t at = rows.begin * call.outputs + column;
      job.panels[job.panel_count++] = {
          .weights = call.weights.as<std::uint8_t>() + panel * multiplier.panel_bytes,
          .bias = call.has_bias != 0 ? call.bias.as<float>() + column : nullptr,
          .residual = call.has_residual != 0 ? call.residual.as<float>() + at : nullptr,
          .output = call.output.as<float>() + at,
          .columns = std::min(kPanelRows, call.outputs - column)};
    }
    multiplier.kernel(job);
  }
}

template <auto multiplier>
Refusal linear(const LinearArguments& call, const KernelContext& context) {
  multiply_tile(call, multiplier(call.inputs, context), context.scratch);
  return nullptr;
}

template <auto multiplier>
Refusal matmul(const MatMulArguments& call, const KernelContext& context) {
  if (call.inputs == 0) {
    const auto [begin, end] = share(call.rows * call.outputs, call.tile);
    std::fill_n(call.output.as<float>() + begin, end - begin, 0.0F);
    return nullptr;
  }
  return linear<multiplier>({.input = call.input,
                             .weights = call.weights,
                             .output = call.output,
                             .rows = call.rows,
                             .outputs = call.outputs,
                             .inputs = call.inputs,
                             .tile = call.tile},
                            context);
}

}  // namespace

std::vector<KernelPrimitive> products() {
  return {
      {"mln_quantize_q8", entry<QuantizeArguments, quantize<Q8Block>>},
      {"mln_quantize_q4", entry<QuantizeArguments, quantize<Q4Block>>},
      {"mln_matmul_f32", entry<MatMulArguments, matmul<kF32>>},
      {"mln_matmul_f16", entry<MatMulArguments, matmul<kF16>>},
      {"mln_matmul_bf16", entry<MatMulArguments, matmul<kBF16>>},
      {"mln_matmul_q8", entry<MatMulArguments, matmul<of_blocks<Q8Block>>>},
      {"mln_matmul_q4", entry<MatMulArguments, matmul<of_blocks<Q4Block>>>},
      {"mln_linear_f32", entry<LinearArguments, linear<kF32>>},
      {"mln_linear_f16", entry<LinearArguments, linear<kF16>>},
      {"mln_linear_bf16", entry<LinearArguments, linear<kBF16>>},
      {"mln_linear_q8", entry<LinearArguments, linear<of_blocks<Q8Block>>>},
      {"mln_linear_q4", entry<LinearArguments, linear<of_blocks<Q4Block>>>},
  };
}

}  // namespace M::Kernels::Dispatch
