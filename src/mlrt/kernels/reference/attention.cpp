#include <algorithm>
#include <cmath>
#include <limits>

#include "base/half.hpp"
#include "mlrt/kernels/kernel_set.hpp"
#include "mlrt/kernels/widening.hpp"

namespace M::Kernels::Reference {
namespace {

void store(const float* input, std::int64_t count, float* output, std::int64_t stride) {
  for (std::int64_t i = 0; i < count; ++i) output[i * stride] = input[i];
}

void store(const float* input, std::int64_t count, Half* output, std::int64_t stride) {
  for (std::int64_t i = 0; i < count; ++i) output[i * stride] = Mln::float_to_f16(input[i]);
}

// One pass, which rescales what it has summed whenever the largest score grows.
template <typename Score, typename Value>
void attend_query(std::int64_t positions, std::int64_t head_size, const Score& score_at,
                  const Value& value_at, float* output) {
  std::fill_n(output, head_size, 0.0F);
  float largest = std::numeric_limits<float>::lowest();
  float total = 0;
  for (std::int64_t position = 0; position < positions; ++position) {
    const float score = score_at(position);
    const float decay = score > largest ? std::exp(largest - score) : 1;
    largest = std::max(largest, score);
    const float weight = std::exp(score - largest);
    total = total * decay + weight;
    const auto* value = value_at(position);
    for (std::int64_t i = 0; i < head_size; ++i) {
      output[i] = output[i] * decay + weight * widened(value[i]);
    }
  }
  for (std::int64_t i = 0; total != 0 && i < head_size; ++i) output[i] /= total;
}

template <typename Element>
float dot(const float* query, const Element* key, std::int64_t stride, std::int64_t head_size) {
  float sum = 0;
  for (std::int64_t i = 0; i < head_size; ++i) sum += query[i] * widened(key[i * stride]);
  return sum;
}

template <typename Element>
void attend(const AttentionJob<Element>& job) {
  const std::int64_t size = job.head_size;
  for (std::int64_t row = 0; row < job.rows; ++row) {
    for (std::int64_t head = 0; head < job.heads; ++head) {
      const std::int64_t first = row * job.row_stride + head * size;
      const auto score = [&](std::int64_t at) {
        return dot(job.queries + first, job.keys + key_offset(at, size), kKeyBlock, size) *
               job.scale;
      };
      const auto value = [&](std::int64_t at) { return job.values + at * size; };
      attend_query(job.position + row + 1, size, score, value, job.output + first);
    }
  }
}

void attend_sequence(const SequenceJob& job) {
  for (std::int64_t row = 0; row < job.rows; ++row) {
    const float* query = job.queries + row * job.row_stride;
    const auto score = [&](std::int64_t at) {
      return dot(query, job.keys + at * job.position_stride, 1, job.head_size) * job.scale +
             (job.mask != nullptr ? job.mask[row * job.mask_stride + at] : 0);
    };
    const auto value = [&](std::int64_t at) { return job.values + at * job.position_stride; };
    attend_query(job.positions, job.head_size, score, value, job.output + row * job.row_stride);
  }
}

}  // namespace

constinit const AttentionKernels kAttention{
    {store, attend<float>}, {store, attend<Half>}, attend_sequence};

}  // namespace M::Kernels::Reference
