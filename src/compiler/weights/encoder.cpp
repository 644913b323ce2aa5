#include "compiler/weights/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <exception>

#include <asyncrt/thread_pool.hpp>
#include <mln/error.hpp>

#include "base/atomic_file.hpp"
#include "base/checked.hpp"
#include "mlrt/kernels/packing.hpp"

namespace Mln::Compiler {
namespace {

using M::Kernels::kPanelRows;

constexpr Error kUnstorable{1206, "`{}` cannot store the weight `{}` of `{}`: {}"};

constexpr std::uint64_t kAlignment = 64;
/// Large enough that a write's system call is cheap, and small enough to stay in the cache.
constexpr std::int64_t kChunkElements = 1 << 16;
/// How often progress is reported, and how much work an error can waste.
constexpr std::size_t kChunksPerRound = 128;

/// A part of a weight that one thread converts: rows of a packed matrix, or else elements.
struct Chunk {
  const StoredWeight* weight;
  const CheckpointTensor* tensor;
  std::int64_t first;
  std::int64_t count;
  std::uint64_t file_offset;
};

void add_chunks(const StoredWeight& weight, const CheckpointTensor& tensor, std::uint64_t offset,
                std::vector<Chunk>& chunks) {
  auto total = static_cast<std::int64_t>(weight.bytes() / sizeof(float));
  std::int64_t step = kChunkElements;
  std::uint64_t step_bytes = step * sizeof(float);
  if (weight.codec != nullptr) {
    const auto panels = std::max<std::int64_t>(1, kChunkElements / (kPanelRows * weight.inputs()));
    total = weight.outputs();
    step = panels * kPanelRows;
    step_bytes = panels * weight.codec->panel_bytes(weight.inputs());
  }
  for (std::int64_t first = 0; first < total; first += step, offset += step_bytes) {
    chunks.push_back({&weight, &tensor, first, std::min(step, total - first), offset});
  }
}

std::int64_t elements_of(const Chunk& chunk) {
  return chunk.count * (chunk.weight->codec == nullptr ? 1 : chunk.weight->inputs());
}

/// The chunk's values, a row for each output if it is of a matrix.
std::vector<float> decode(const Chunk& chunk) {
  // Only `read` knows a tensor's layout: it may be in GGUF blocks, or a repeated pattern.
  std::vector<float> values(elements_of(chunk));
  const std::int64_t width = std::ssize(values) / chunk.count;
  if (!chunk.weight->transposed) {
    chunk.tensor->read(chunk.first * width, values);
    return values;
  }
  std::vector<float> column(chunk.count);
  for (std::int64_t input = 0; input < width; ++input) {
    chunk.tensor->read(input * chunk.weight->outputs() + chunk.first, column);
    for (std::int64_t row = 0; row < chunk.count; ++row) values[row * width + input] = column[row];
  }
  return values;
}

std::vector<std::uint8_t> pack(const Chunk& chunk, std::span<const float> values) {
  const PanelCodec& codec = *chunk.weight->codec;
  const auto unstorable = [&](std::string_view reason) {
    return diagnostic(kUnstorable, codec.name, chunk.tensor->key, chunk.tensor->file, reason)
        .with_location(chunk.weight->graph_path)
        .with_help("check the checkpoint, or give this path a policy with `format = \"f32\"`");
  };
  if (codec.is_quantized &&
      !std::ranges::all_of(values, [](float v) { return std::isfinite(v); })) {
    raise(unstorable("it has an infinity or a NaN"));
  }
  const std::int64_t inputs = chunk.weight->inputs();
  const std::int64_t panel_bytes = codec.panel_bytes(inputs);
  std::vector<std::uint8_t> packed(ceil_div(chunk.count, kPanelRows) * panel_bytes);
  try {
    for (std::int64_t row = 0; row < chunk.count; row += kPanelRows) {
      codec.pack(values.subspan(row * inputs, std::min(kPanelRows, chunk.count - row) * inputs),
                 inputs, std::span(packed).subspan(row / kPanelRows * panel_bytes, panel_bytes));
    }
  } catch (const Diagnostic& failure) {
    raise(unstorable(failure.message()));
  }
  return packed;
}

void convert(const Chunk& chunk, AtomicFile& file) {
  const std::vector<float> values = decode(chunk);
  if (chunk.weight->codec != nullptr) {
    file.write(chunk.file_offset, pack(chunk, values));
  } else {
    file.write(chunk.file_offset, {reinterpret_cast<const std::uint8_t*>(values.data()),
                                   values.size() * sizeof(float)});
  }
}

std::size_t thread_count(const std::vector<Chunk>& chunks, const EncodeOptions& options) {
  std::int64_t largest = 1;
  for (const Chunk& chunk : chunks) largest = std::max(largest, elements_of(chunk));
  // A thread holds the floats, and their packed form which is about as large at most.
  const std::uint64_t affordable = options.memory_bytes / (2 * sizeof(float) * largest);
  return std::max<std::size_t>(1, std::min({options.jobs, affordable, kChunksPerRound}));
}

}  // namespace

std::vector<std::uint64_t> encode_weights(const std::vector<StoredWeight>& weights,
                                          const Checkpoint& checkpoint, const std::string& path,
                                          const EncodeOptions& options) {
  std::vector<std::uint64_t> offsets;
  std::vector<Chunk> chunks;
  std::uint64_t end = 0;
  for (const StoredWeight& weight : weights) {
    offsets.push_back(round_up(end, kAlignment));
    add_chunks(weight, checkpoint.tensor_for(weight), offsets.back(), chunks);
    end = offsets.back() + weight.bytes();
  }

  AtomicFile file(path);
  M::ThreadPool pool(thread_count(chunks, options));
  for (std::size_t done = 0; done < chunks.size();) {
    std::vector<std::exception_ptr> failures(std::min(kChunksPerRound, chunks.size() - done));
    pool.parallel_for(failures.size(), [&](std::uint32_t begin, std::uint32_t last, std::size_t) {
      for (std::uint32_t i = begin; i < last; ++i) {
        try {
          convert(chunks[done + i], file);
        } catch (...) {
          failures[i] = std::current_exception();
        }
      }
    });
    for (const std::exception_ptr& failure : failures) {
      if (failure) std::rethrow_exception(failure);
    }
    done += failures.size();
    options.on_progress(done, chunks.size());
  }
  file.commit();
  return offsets;
}

}  // namespace Mln::Compiler
