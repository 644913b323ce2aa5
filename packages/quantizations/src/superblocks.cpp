// `q5k`, `q6k` and `kblock`: GGML's superblocks of 256 weights, byte for byte. Each group in one
// has a small integer multiple of the superblock's f16 scale. Every scale is rounded up, so that no
// weight is clipped.

#include <cstddef>

#include <syn/package.hpp>

#include "decoding.hpp"

namespace Quantizations {
namespace {

using namespace Mln::Sdk;
using namespace Mln::Sdk::Functional;
using Mln::DType;

constexpr std::int64_t kSuperblock = 256;

/// Sets `multiples` to reach each of `spans`, and returns their unit.
template <std::size_t Groups>
Half share_unit(const std::array<float, Groups>& spans, int most,
                std::array<int, Groups>& multiples) {
  const Half unit = step_to_reach(std::ranges::max(spans), static_cast<float>(most));
  for (std::size_t i = 0; i < Groups; ++i) {
    multiples[i] = nearest_code(std::ceil(in_steps(spans[i], static_cast<float>(unit))), 0, most);
  }
  return unit;
}

/// Reads the fields of all `Block`s, which are one component.
template <typename Block>
class BlockDecoding : public Decoding {
 public:
  BlockDecoding(Operations& operations, const Weight& weight)
      : Decoding(operations, weight, kSuperblock) {}

  Tensor field(std::int64_t offset, std::int64_t count, DType dtype = DType::UInt8) {
    const auto size = static_cast<std::int64_t>(Mln::bit_width(dtype) / 8);
    return slice(component("", {std::int64_t{sizeof(Block)} / size}, dtype), offset / size, count);
  }

  Tensor half(std::int64_t offset) { return convert(field(offset, 1, DType::Float16)); }

  Tensor above_nibble(const Tensor& high, const Tensor& low) {
    return apply<BitwiseOr>(apply<ShiftLeftLogical>(high, 4), low);
  }

  /// `unit` times each group's multiple, in a shape that broadcasts over the group's weights.
  Tensor for_groups(const Tensor& multiples, const Tensor& unit) {
    return reshape(apply<Multiply>(convert(multiples), unit), {multiples.shape.back(), 1});
  }
};

/// Eight groups of 32. A weight is `code * step - offset`, each a 6-bit multiple of its unit.
struct Q5Block {
  static constexpr const char* kName = "q5k";
  static constexpr const char* kStorage = "Q5_K";

  Half step_unit;
  Half offset_unit;
  /// A byte's low 6 bits are for one of the first four groups. Its top 2 bits, above a nibble of
  /// `rest`, are for one of the last four.
  std::array<std::uint8_t, 4> steps, offsets, rest;
  std::array<std::uint8_t, 32> high;
  std::array<std::uint8_t, 128> low;

  static Q5Block encode(std::span<const float> values) {
    Q5Block block{};
    const auto group = [&](std::size_t i) { return values.subspan(32 * i, 32); };
    std::array<float, 8> spans{};
    std::array<int, 8> offset{};
    std::array<int, 8> step{};
    for (std::size_t i = 0; i < 8; ++i) spans[i] = std::max(0.0F, -std::ranges::min(group(i)));
    block.offset_unit = share_unit(spans, 63, offset);
    const auto shift = [&](std::size_t i) {
      return static_cast<float>(block.offset_unit) * offset[i];
    };
    for (std::size_t i = 0; i < 8; ++i) {
      spans[i] = std::max(0.0F, std::ranges::max(group(i)) + shift(i)) / 31;
    }
    block.step_unit = share_unit(spans, 63, step);

    for (std::size_t i = 0; i < 4; ++i) {
      block.steps[i] = step[i] | step[i + 4] >> 4 << 6;
      block.offsets[i] = offset[i] | offset[i + 4] >> 4 << 6;
      block.rest[i] = (step[i + 4] & 15) | (offset[i + 4] & 15) << 4;
    }
    for (std::size_t i = 0; i < 8; ++i) {
      const float size = static_cast<float>(block.step_unit) * step[i];
      const float raised_by = shift(i);
      for (std::size_t at = 32 * i; at < 32 * (i + 1); ++at) {
        const int code = nearest_code(in_steps(values[at] + raised_by, size), 0, 31);
        pack<4, 32>(block.low, at, code);
        pack<1, 32>(block.high, at, code >> 4);
      }
    }
    return block;
  }

  static Tensor decode(BlockDecoding<Q5Block>& graph) {
    const Tensor nibbles = graph.unpack(graph.field(offsetof(Q5Block, rest), 4), 4, 4);
    const auto multiples = [&](std::int64_t at, std::int64_t first_nibble) {
      const Tensor bytes = graph.field(at, 4);
      return graph.join(graph.apply<BitwiseAnd>(bytes, 63),
                        graph.above_nibble(graph.apply<ShiftRightLogical>(bytes, 6),
                                           graph.slice(nibbles, first_nibble, 4)));
    };
    const Tensor step = graph.for_groups(multiples(offsetof(Q5Block, steps), 0),
                                         graph.half(offsetof(Q5Block, step_unit)));
    const Tensor offset = graph.for_groups(multiples(offsetof(Q5Block, offsets), 4),
                                           graph.half(offsetof(Q5Block, offset_unit)));
    const Tensor codes =
        graph.above_nibble(graph.unpack(graph.field(offsetof(Q5Block, high), 32), 1, 32),
                           graph.unpack(graph.field(offsetof(Q5Block, low), 128), 4, 32));
    return graph.apply<Subtract>(
        graph.apply<Multiply>(graph.convert(graph.reshape(codes, {8, 32})), step), offset);
  }
};
static_assert(sizeof(Q5Block) == 176);

/// Sixteen groups of 16. A weight is `(code - 32) * step`, a signed 8-bit multiple of the unit.
struct Q6Block {
  static constexpr const char* kName = "q6k";
  static constexpr const char* kStorage = "Q6_K";

  std::array<std::uint8_t, 128> low;
  std::array<std::uint8_t, 64> high;
  std::array<std::int8_t, 16> steps;
  Half step_unit;

  static Q6Block encode(std::span<const float> values) {
    Q6Block block{};
    std::array<float, 16> spans{};
    std::array<int, 16> signs{};
    std::array<int, 16> step{};
    for (std::size_t i = 0; i < 16; ++i) {
      // The sign turns the group's longer side to where there are 32 steps, and not 31.
      const auto [least, most] = std::ranges::minmax(values.subspan(16 * i, 16));
      signs[i] = most > -least ? -1 : 1;
      spans[i] = std::max(std::max(most, -least) / 32, std::min(most, -least) / 31);
    }
    block.step_unit = share_unit(spans, 127, step);
    for (std::size_t i = 0; i < 16; ++i) {
      block.steps[i] = static_cast<std::int8_t>(signs[i] * step[i]);
      const float size = static_cast<float>(block.step_unit) * block.steps[i];
      for (std::size_t at = 16 * i; at < 16 * (i + 1); ++at) {
        const int code = nearest_code(in_steps(values[at], size), -32, 31) + 32;
        pack<4, 64>(block.low, at, code);
        pack<2, 32>(block.high, at, code >> 4);
      }
    }
    return block;
  }

  static Tensor decode(BlockDecoding<Q6Block>& graph) {
    const Tensor step = graph.for_groups(graph.field(offsetof(Q6Block, steps), 16, DType::Int8),
                                         graph.half(offsetof(Q6Block, step_unit)));
    const Tensor codes =
        graph.above_nibble(graph.unpack(graph.field(offsetof(Q6Block, high), 64), 2, 32),
                           graph.unpack(graph.field(offsetof(Q6Block, low), 128), 4, 64));
    return graph.apply<Multiply>(
        graph.apply<Subtract>(graph.convert(graph.reshape(codes, {16, 16})), 32), step);
  }
};
static_assert(sizeof(Q6Block) == 210);

template <typename Block>
struct Superblocks final : Quantizer {
  Superblocks() { name = Block::kName; }

  [[nodiscard]] std::string storage_name() const override { return Block::kStorage; }

  [[nodiscard]] Components encode(std::span<const float> values, const Weight& weight,
                                  const Scheme&) const override {
    Components made(1);
    for_each_group<kSuperblock>(values, weight, [&](std::span<const float> superblock) {
      append(made[0].bytes, Block::encode(superblock));
    });
    return made;
  }

  Tensor decode(Operations& operations, const Weight& weight, DType dtype) override {
    BlockDecoding<Block> graph(operations, weight);
    return graph.finish(Block::decode(graph), dtype);
  }
};

/// `q6k` for a matrix with fewer outputs than inputs, and `q5k` for the others.
class KBlock final : public Quantizer {
 public:
  KBlock() { name = "kblock"; }

  [[nodiscard]] Components encode(std::span<const float> values, const Weight& weight,
                                  const Scheme& scheme) const override {
    return narrows(weight) ? fine_.encode(values, weight, scheme)
                           : coarse_.encode(values, weight, scheme);
  }

  Tensor decode(Operations& operations, const Weight& weight, DType dtype) override {
    return narrows(weight) ? fine_.decode(operations, weight, dtype)
                           : coarse_.decode(operations, weight, dtype);
  }

 private:
  static bool narrows(const Weight& weight) { return weight.shape.front() < row_length(weight); }

  Superblocks<Q5Block> coarse_;
  Superblocks<Q6Block> fine_;
};

}  // namespace

PUBLISH(q5k, Codec::Format(Superblocks<Q5Block>()));
PUBLISH(q6k, Codec::Format(Superblocks<Q6Block>()));
PUBLISH(kblock, Codec::Format(KBlock()));

}  // namespace Quantizations
