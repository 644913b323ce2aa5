#include "sampler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include <mln/error.hpp>

namespace Llama {
namespace {

constexpr Mln::Error kBrokenLogits{"llama", 4220, "the model gave logits that are not finite"};

using Floats = float __attribute__((vector_size(16)));
using Integers = std::int32_t __attribute__((vector_size(16)));
constexpr std::size_t kLanes = 4;

/// One pass finds the largest logit of each block; after it, most blocks need no second look.
constexpr std::size_t kBlock = 64;
constexpr float kImpossible = -std::numeric_limits<float>::infinity();

Floats load_lanes(const float* source) {
  Floats lanes;
  std::memcpy(&lanes, source, sizeof lanes);
  return lanes;
}

Floats larger(Floats left, Floats right) {
  return left < right ? right : left;
}

/// e^x for x <= 0, to a few units in the last place, and 0 where that would be subnormal. Unlike
/// `std::exp`, it does four at once and does not change with the C library.
Floats exp_lanes(Floats x) {
  // Adding this rounds to a whole number, and leaves it in the low bits.
  constexpr float kRounder = 0x1.8p23F;
  // ln 2, split so that the first part times the whole number is exact.
  constexpr float kLn2High = 0x1.62e4p-1F;
  constexpr float kLn2Low = 1.42860682e-6F;
  const Floats shifted = x * 1.44269504F + kRounder;
  const Floats whole = shifted - kRounder;
  const Floats r = x - whole * kLn2High - whole * kLn2Low;
  Floats series = r * (1.F / 720) + 1.F / 120;
  for (const float coefficient : {1.F / 24, 1.F / 6, 1.F / 2, 1.F, 1.F}) {
    series = series * r + coefficient;
  }
  const auto power = std::bit_cast<Floats>(((std::bit_cast<Integers>(shifted) + 127) & 0xFF) << 23);
  return x < -87.F ? Floats{} : series * power;
}

/// Turns logits, of which there are whole vectors, into unnormalized probabilities of at most 1.
void to_weights(std::span<float> values, float largest, double temperature) {
  using Limits = std::numeric_limits<float>;
  const auto scale =
      static_cast<float>(std::clamp<double>(1 / temperature, Limits::min(), Limits::max()));
  for (std::size_t i = 0; i < values.size(); i += kLanes) {
    const Floats weights = exp_lanes((load_lanes(&values[i]) - largest) * scale);
    std::memcpy(&values[i], &weights, sizeof weights);
  }
}

std::size_t draw(std::span<const float> weights, double uniform) {
  double total = 0;
  for (const float weight : weights) total += weight;
  // It is below the total, which the same additions reach again, so the loop ends in time.
  const double target = uniform * total;
  std::size_t index = 0;
  for (double sum = weights[0]; sum <= target; sum += weights[index]) ++index;
  return index;
}

/// Reorders `values`, of which there are at least `k`.
float kth_largest(std::vector<float>& values, std::size_t k) {
  const auto kth = values.end() - static_cast<std::ptrdiff_t>(k);
  std::nth_element(values.begin(), kth, values.end());
  return *kth;
}

}  // namespace

Sampler::Sampler(const Sampling& sampling, std::size_t vocabulary)
    : sampling_(sampling),
      vocabulary_(vocabulary),
      logits_((vocabulary + kBlock - 1) / kBlock * kBlock),
      block_maxima_(logits_.size() / kBlock),
      is_seen_(vocabulary) {}

void Sampler::observe(std::int32_t token) {
  if (sampling_.repetition_penalty == 1 || is_seen_[token]) return;
  is_seen_[token] = true;
  seen_.push_back(token);
}

std::int32_t Sampler::pick(double uniform) {
  std::fill(logits_.begin() + static_cast<std::ptrdiff_t>(vocabulary_), logits_.end(), kImpossible);
  const auto penalty = static_cast<float>(sampling_.repetition_penalty);
  for (const std::int32_t token : seen_) {
    float& logit = logits_[token];
    logit = logit < 0 ? logit * penalty : logit / penalty;
  }

  const float largest = find_block_maxima();
  if (sampling_.temperature == 0) {
    std::size_t token = 0;
    while (block_maxima_[token / kBlock] != largest) token += kBlock;
    while (logits_[token] != largest) ++token;
    return static_cast<std::int32_t>(token);
  }

  const bool has_top_k = sampling_.top_k != 0 && sampling_.top_k < vocabulary_;
  const std::span<float> weights = has_top_k ? keep_top_k() : std::span(logits_);
  to_weights(weights, largest, sampling_.temperature);
  if (sampling_.top_p < 1) keep_top_p(weights);
  const std::size_t index = draw(weights, uniform);
  return has_top_k ? kept_tokens_[index] : static_cast<std::int32_t>(index);
}

float Sampler::find_block_maxima() {
  float largest = kImpossible;
  Floats checksum{};  // NaN if any logit is.
  for (std::size_t block = 0; block < block_maxima_.size(); ++block) {
    Floats best = Floats{} + kImpossible;
    Floats sum{};
    for (std::size_t i = block * kBlock; i < (block + 1) * kBlock; i += 2 * kLanes) {
      const Floats first = load_lanes(&logits_[i]);
      const Floats second = load_lanes(&logits_[i + kLanes]);
      best = larger(best, larger(first, second));
      sum += first + second;
    }
    checksum += sum;
    const Floats pairs = larger(best, __builtin_shufflevector(best, best, 2, 3, 0, 1));
    block_maxima_[block] = larger(pairs, __builtin_shufflevector(pairs, pairs, 1, 0, 3, 2))[0];
    largest = std::max(largest, block_maxima_[block]);
  }
  if (!std::isfinite(largest) ||
      std::isnan(checksum[0] + checksum[1] + checksum[2] + checksum[3])) {
    Mln::raise(Mln::diagnostic(kBrokenLogits).with_help("check the checkpoint's weights"));
  }
  return largest;
}

std::span<float> Sampler::keep_top_k() {
  const auto k = static_cast<std::size_t>(sampling_.top_k);
  // At least k logits reach the k-th largest of the blocks' maxima.
  ranked_ = block_maxima_;
  const float floor = k <= ranked_.size() ? kth_largest(ranked_, k) : kImpossible;
  ranked_.clear();
  kept_tokens_.clear();
  for (std::size_t block = 0; block < block_maxima_.size(); ++block) {
    if (block_maxima_[block] < floor) continue;
    for (std::size_t token = block * kBlock; token < (block + 1) * kBlock; ++token) {
      if (logits_[token] < floor) continue;
      kept_tokens_.push_back(static_cast<std::int32_t>(token));
      ranked_.push_back(logits_[token]);
    }
  }

  const float least = kth_largest(ranked_, k);
  std::erase_if(kept_tokens_, [&](std::int32_t token) { return logits_[token] < least; });
  kept_logits_.clear();
  for (const std::int32_t token : kept_tokens_) kept_logits_.push_back(logits_[token]);
  while (kept_logits_.size() % kLanes != 0) kept_logits_.push_back(kImpossible);
  return kept_logits_;
}

/// Zeroes the smallest weights, as long as they sum to at most 1 - p of the total, and never all.
/// A histogram of their leading bits finds the bucket where that ends; only that one is sorted.
void Sampler::keep_top_p(std::span<float> weights) {
  constexpr auto bucket_of = [](float weight) {
    return std::bit_cast<std::uint32_t>(weight) >> 20;
  };
  constexpr std::uint32_t kLastBucket = bucket_of(1.F);
  std::vector<double> masses(kLastBucket + 1);
  for (const float weight : weights) masses[bucket_of(weight)] += weight;
  double allowance = 0;
  for (const double mass : masses) allowance += mass * (1 - sampling_.top_p);

  std::uint32_t bucket = 0;
  while (bucket < kLastBucket && masses[bucket] <= allowance) allowance -= masses[bucket++];
  ranked_.clear();
  for (const float weight : weights) {
    if (bucket_of(weight) == bucket) ranked_.push_back(weight);
  }
  std::sort(ranked_.begin(), ranked_.end());
  std::size_t dropped = 0;
  while (dropped + 1 < ranked_.size() && ranked_[dropped] <= allowance) {
    allowance -= ranked_[dropped++];
  }

  // Where the cut falls among equal weights, the lowest ids stay.
  const float least = ranked_[dropped];
  auto ties =
      std::count(ranked_.begin() + static_cast<std::ptrdiff_t>(dropped), ranked_.end(), least);
  for (float& weight : weights) {
    if (weight == least && ties-- <= 0) weight = 0;
    weight = weight < least ? 0 : weight;
  }
}

}  // namespace Llama
