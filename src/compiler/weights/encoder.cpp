#include "compiler/weights/encoder.hpp"

#include <algorithm>
#include <deque>
#include <exception>

#include <asyncrt/thread_pool.hpp>
#include <mln/error.hpp>

#include "base/atomic_file.hpp"
#include "base/checked.hpp"
#include "compiler/plugin.hpp"
#include "compiler/weights/checkpoint.hpp"
#include "compiler/weights/converter.hpp"
#include "compiler/weights/element_formats.hpp"

namespace Mln::Compiler {
namespace {

constexpr Error kTooLarge{
    1207, "the codec `{}` needs the weight `{}` whole, in {} MiB, and the build may use {} MiB"};

constexpr std::uint64_t kAlignment = 64;
constexpr std::uint64_t kMebibyte = 1 << 20;
/// How often progress is reported, and how much work an error can waste.
constexpr std::size_t kSlabsPerRound = 128;

/// The rows of a weight that one thread converts.
struct Slab {
  const WeightConverter* converter;
  std::int64_t first;
  std::int64_t count;
};

/// Makes each codec once, from the plugins that the plan names.
class LoadedCodecs {
 public:
  const Sdk::Codec& get(const ExportName& name) {
    auto& codec = codecs_[{name.plugin, name.symbol}];
    if (!codec) codec = make_export(name).codec;
    return *codec;
  }

  void list_plugins(std::set<std::string>& paths) const {
    for (const auto& [name, codec] : codecs_) paths.insert(name.first);
  }

 private:
  std::map<std::pair<std::string, std::string>, std::shared_ptr<Sdk::Codec>> codecs_;
};

void check_fits(const WeightConverter& converter, const StoredWeight& weight,
                const EncodeOptions& options) {
  const Sdk::Codec* codec = converter.codec_needing_all_rows();
  const std::uint64_t needed = converter.memory_for(converter.rows());
  if (codec == nullptr || needed <= options.memory_bytes) return;
  raise(diagnostic(kTooLarge, codec->name, weight.keys.front(), ceil_div(needed, kMebibyte),
                   options.memory_bytes / kMebibyte)
            .with_location(weight.graph_path)
            .with_help("raise `--weight-memory-mib`, or derive the codec from `RowCodec`"));
}

/// How many of the first `slabs` fit the memory together; at least one.
std::size_t round_size(std::span<const Slab> slabs, std::uint64_t memory_bytes) {
  std::size_t count = 0;
  for (std::uint64_t used = 0; count < std::min(slabs.size(), kSlabsPerRound); ++count) {
    used += slabs[count].converter->memory_for(slabs[count].count);
    if (used > memory_bytes) break;
  }
  return std::max<std::size_t>(count, 1);
}

void convert_all(std::span<const Slab> slabs, AtomicFile& file, const EncodeOptions& options) {
  M::ThreadPool pool(
      std::clamp<std::size_t>(std::min(options.jobs, slabs.size()), 1, kSlabsPerRound));
  for (std::size_t done = 0; done < slabs.size();) {
    std::vector<std::exception_ptr> failures(round_size(slabs.subspan(done), options.memory_bytes));
    pool.parallel_for(failures.size(), [&](std::uint32_t begin, std::uint32_t end, std::size_t) {
      for (std::uint32_t i = begin; i < end; ++i) {
        try {
          const Slab& slab = slabs[done + i];
          slab.converter->convert(slab.first, slab.count, file);
        } catch (...) {
          failures[i] = std::current_exception();
        }
      }
    });
    for (const std::exception_ptr& failure : failures) {
      if (failure) std::rethrow_exception(failure);
    }
    done += failures.size();
    options.on_progress(done, slabs.size());
  }
}

}  // namespace

EncodedWeights encode_weights(const EncodingPlan& plan, const std::vector<std::string>& checkpoints,
                              const std::string& path, const EncodeOptions& options) {
  LoadedCodecs codecs;
  std::vector<std::string> format_names;
  std::vector<std::string> codec_dtypes;
  std::map<std::string, const Sdk::Codec*> readers;
  for (const ExportName& format : plan.formats) {
    format_names.push_back(format.string());
    // The checkpoint's own reader knows the standard formats.
    if (format.package == "quantizations") continue;
    const Sdk::Codec& codec = codecs.get(format);
    if (find_element_format(codec.storage_name()) != nullptr) continue;
    readers.emplace(codec_dtypes.emplace_back(codec.storage_name()), &codec);
  }
  const Checkpoint checkpoint(checkpoints, format_names, codec_dtypes);

  EncodedWeights encoded{.inputs = {checkpoint.files().begin(), checkpoint.files().end()}};
  std::deque<WeightConverter> converters;
  std::vector<Slab> slabs;
  std::uint64_t end = 0;
  for (const StoredWeight& weight : plan.weights) {
    std::map<std::string, std::uint64_t> offsets;
    for (const auto& [suffix, bytes] : weight.components()) {
      offsets[suffix] = round_up(end, kAlignment);
      encoded.parameters.push_back({converters.size(), suffix, offsets[suffix], bytes});
      end = offsets[suffix] + bytes;
    }
    const CheckpointTensor tensor = checkpoint.tensor_for(weight);
    const WeightConverter& converter = converters.emplace_back(
        weight, tensor, readers.contains(tensor.dtype) ? readers[tensor.dtype] : nullptr,
        weight.encoding ? &codecs.get(weight.encoding->codec) : nullptr, std::move(offsets));
    check_fits(converter, weight, options);
    const std::int64_t step = converter.slab_rows();
    for (std::int64_t first = 0; first < converter.rows(); first += step) {
      slabs.push_back({&converter, first, std::min(step, converter.rows() - first)});
    }
  }

  AtomicFile file(path);
  convert_all(slabs, file, options);
  file.commit();
  codecs.list_plugins(encoded.inputs);
  return encoded;
}

}  // namespace Mln::Compiler
