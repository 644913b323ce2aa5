#include "compiler/package_files.hpp"

#include <algorithm>
#include <filesystem>

#include <mln/error.hpp>

#include "base/mapped_file.hpp"

namespace Mln::Compiler {
namespace {

constexpr Error kOutsideModel{2003, "`{}` is not a file inside `[models.{}]`"};
constexpr Error kAssetConflict{2004, "the asset `{}` is packed twice, with different bytes"};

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
  return std::string(MappedFile(path).text());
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

}  // namespace Mln::Compiler
