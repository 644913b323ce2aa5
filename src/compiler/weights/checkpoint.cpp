#include "compiler/weights/checkpoint.hpp"

#include <algorithm>
#include <filesystem>

#include <mln/error.hpp>

#include "compiler/weights/element_formats.hpp"

namespace Mln::Compiler {
namespace {

constexpr Error kNoFiles{1200, "there is no `*.safetensors` checkpoint in `{}`"};
constexpr Error kDuplicateKey{1202, "the weight `{}` is in both `{}` and `{}`"};
constexpr Error kMissingKey{1203, "the weight `{}` is not in {}"};
constexpr Error kWrongShape{1204, "the weight `{}` is {} in `{}`, but the graph needs {}"};
constexpr Error kUnknownDType{1205, "the weight `{}` in `{}` has the unsupported dtype {}"};

std::vector<std::string> shards_of(const std::string& folder) {
  std::vector<std::string> shards;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    // Hidden files are not shards: macOS leaves a `._` twin of each file in archives.
    const bool hidden = entry.path().filename().string().starts_with('.');
    if (!hidden && entry.path().extension() == ".safetensors") shards.push_back(entry.path());
  }
  if (shards.empty()) {
    raise(diagnostic(kNoFiles, folder).with_help("put the model's safetensors files there"));
  }
  std::ranges::sort(shards);
  return shards;
}

}  // namespace

Checkpoint::Checkpoint(const std::vector<std::string>& sources) {
  for (const std::string& source : sources) {
    const bool is_folder = std::filesystem::is_directory(source);
    for (const std::string& path : is_folder ? shards_of(source) : std::vector{source}) {
      add_file(path);
    }
  }
}

void Checkpoint::add_file(const std::string& path) {
  files_.push_back(path);
  const MappedFile& mapping = mappings_.emplace_back(path);
  for (const CheckpointTensor& tensor : read_safetensors(path, mapping.bytes())) {
    const auto [earlier, is_new] = tensors_.try_emplace(tensor.key, tensor);
    if (!is_new) {
      raise(diagnostic(kDuplicateKey, tensor.key, earlier->second.file, path)
                .with_help("keep one of the two files"));
    }
  }
}

const CheckpointTensor& Checkpoint::tensor_for(const StoredWeight& weight) const {
  const auto refuse = [&](const Diagnostic& failure, const char* help) {
    raise(failure.with_location(weight.graph_path).with_help(help));
  };
  const auto key = std::ranges::find_if(
      weight.keys, [&](const std::string& candidate) { return tensors_.contains(candidate); });
  if (key == weight.keys.end() && files_.empty()) {
    refuse(diagnostic(kMissingKey, weight.keys.front(), "any checkpoint, since none is named"),
           "add `[weights]` or `[models.<graph>]` to synps.toml");
  }
  if (key == weight.keys.end()) {
    refuse(diagnostic(kMissingKey, weight.keys.front(),
                      message(files_.size() == 1 ? "`{}`" : "`{}` or the other files", files_[0])),
           "check that this is the graph's checkpoint, and that no shard is missing");
  }
  const CheckpointTensor& tensor = tensors_.at(*key);
  if (tensor.shape != weight.shape) {
    refuse(diagnostic(kWrongShape, *key, tensor.shape, tensor.file, weight.shape),
           "check that the checkpoint and the model's configuration belong together");
  }
  if (find_element_format(tensor.dtype) == nullptr) {
    refuse(diagnostic(kUnknownDType, *key, tensor.file, tensor.dtype),
           "save it as F32, F16 or BF16");
  }
  return tensor;
}

}  // namespace Mln::Compiler
