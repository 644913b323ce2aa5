#include "compiler/package_files.hpp"

#include <algorithm>
#include <filesystem>

#include <mln/error.hpp>

#include "base/checked.hpp"
#include "base/mapped_file.hpp"
#include "compiler/weights/checkpoint.hpp"
#include "compiler/weights/storage.hpp"

namespace Mln::Compiler {
namespace {

constexpr Error kOutsideModel{2003, "`{}` is not a file inside `[models.{}]`"};
constexpr Error kAssetConflict{2004, "the asset `{}` is packed twice, with different bytes"};
constexpr Error kFileTooLarge{2006, "the model's `{}` has {} bytes, above the limit of 256 MiB"};

constexpr std::size_t kMaxFileBytes = 256 << 20;

}  // namespace

std::optional<std::string> PackageFiles::file(std::string_view graph, std::string_view name) {
  const auto model = models_.find(std::string(graph));
  if (model == models_.end()) return std::nullopt;
  const std::filesystem::path relative(name);
  if (relative.is_absolute() ||
      std::find(relative.begin(), relative.end(), "..") != relative.end()) {
    raise(kOutsideModel, name, graph);
  }
  const std::string path = model->second / relative;
  inputs_.insert(path);
  // A link that leads nowhere is a broken download, not an absent file.
  if (!std::filesystem::exists(std::filesystem::symlink_status(path))) return std::nullopt;
  const MappedFile mapping(path);
  if (mapping.text().size() > kMaxFileBytes) {
    raise(diagnostic(kFileTooLarge, name, mapping.text().size())
              .with_location(message("models.{}.source", graph)));
  }
  return std::string(mapping.text());
}

Checkpoint PackageFiles::checkpoint_of(std::string_view graph) {
  std::vector<std::string> sources;
  if (const auto model = models_.find(std::string(graph)); model != models_.end()) {
    sources.push_back(model->second);
  }
  Checkpoint checkpoint(sources);
  inputs_.insert(sources.begin(), sources.end());
  inputs_.insert(checkpoint.files().begin(), checkpoint.files().end());
  return checkpoint;
}

std::optional<std::string> PackageFiles::metadata(std::string_view graph) {
  // A folder's settings are in files of their own, and its weights stay out of this step's inputs.
  const auto model = models_.find(std::string(graph));
  if (model == models_.end() || std::filesystem::is_directory(model->second)) return std::nullopt;
  return checkpoint_of(graph).metadata();
}

std::vector<std::string> PackageFiles::weight_keys(std::string_view graph) {
  return checkpoint_of(graph).keys();
}

std::vector<float> PackageFiles::weight_values(std::string_view graph, std::string_view key,
                                               const std::vector<std::int64_t>& shape) {
  const Checkpoint checkpoint = checkpoint_of(graph);
  const CheckpointTensor tensor =
      checkpoint.tensor_for({{std::string(key)}, shape, message("models.{}.source", graph)});
  std::vector<float> values(element_count(shape).value());
  tensor.read(0, values);
  return values;
}

void PackageFiles::asset(std::string_view name, std::string_view bytes) {
  if (assets_.try_emplace(std::string(name), bytes).first->second != bytes) {
    raise(kAssetConflict, name);
  }
}

std::string PackageFiles::codec(std::string_view path) {
  const std::string& format = policies_->at(path).weights.value.format;
  return format.empty() ? "f32" : format.substr(format.find(':') + 1);
}

bool PackageFiles::has_kernels(std::string_view path) {
  return find_panel_codec(codec(path)) != nullptr;
}

}  // namespace Mln::Compiler
