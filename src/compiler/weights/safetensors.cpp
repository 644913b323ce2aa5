// The format: a little-endian u64, a JSON header of that many bytes, then the data. The header maps
// each key to its "dtype", "shape" and "data_offsets", which count from the end of the header.

#include "compiler/weights/safetensors.hpp"

#include <cstring>

#include <nlohmann/json.hpp>

#include <mln/error.hpp>

#include "base/checked.hpp"
#include "base/json.hpp"
#include "compiler/weights/element_formats.hpp"

namespace Mln::Compiler {
namespace {

constexpr Error kBadCheckpoint{1201, "cannot read the checkpoint `{}`: {}"};
constexpr std::uint64_t kMaxHeaderBytes = std::uint64_t{100} << 20;

[[noreturn]] void refuse(const std::string& path, const std::string& reason,
                         std::string help = "download or save the file again") {
  raise(diagnostic(kBadCheckpoint, path, reason).with_help(std::move(help)));
}

std::string_view header_of(const std::string& path, std::string_view file) {
  if (file.starts_with("version https://git-lfs")) {
    refuse(path, "it is a Git LFS pointer, not the weights", "run `git lfs pull` in its folder");
  }
  std::uint64_t length = 0;
  if (file.size() <= sizeof length) {
    refuse(path, message("it is cut short, at {} bytes", file.size()));
  }
  std::memcpy(&length, file.data(), sizeof length);
  file.remove_prefix(sizeof length);
  if (file.front() != '{') {
    refuse(path, "it is not a safetensors file", "convert the weights to safetensors");
  }
  if (length > kMaxHeaderBytes) {
    refuse(path, message("its header of {} bytes is above the limit of 100 MiB", length));
  }
  if (length > file.size()) refuse(path, "it is cut short, inside its header");
  return file.substr(0, length);
}

bool is_size_list(const nlohmann::json& value) {
  return value.is_array() && std::ranges::all_of(value, [](const nlohmann::json& size) {
           return size.is_number_unsigned() && size.get<std::uint64_t>() <= INT64_MAX;
         });
}

CheckpointTensor read_tensor(const std::string& path, const std::string& key, nlohmann::json& entry,
                             std::span<const std::uint8_t> data) {
  if (!entry.is_object() || !entry["dtype"].is_string() || !is_size_list(entry["shape"]) ||
      !is_size_list(entry["data_offsets"]) || entry["data_offsets"].size() != 2 ||
      entry["data_offsets"][0] > entry["data_offsets"][1]) {
    refuse(path, message("`{}` lacks a valid dtype, shape or byte range", key));
  }
  const std::uint64_t begin = entry["data_offsets"][0];
  const std::uint64_t end = entry["data_offsets"][1];
  if (end > data.size()) {
    refuse(path, message("it is cut short: `{}` ends at byte {} of the data, which has {}", key,
                         end, data.size()));
  }
  CheckpointTensor tensor{key, path, entry["dtype"], entry["shape"],
                          data.subspan(begin, end - begin)};
  // A dtype that cannot be decoded matters only if a graph uses the tensor.
  if (const ElementFormat* format = find_element_format(tensor.dtype)) {
    const auto count = element_count(tensor.shape);
    if (!count || checked_multiply(*count, format->bytes) != tensor.bytes.size()) {
      refuse(path, message("`{}` is {} {}, which disagrees with its {} bytes", key, tensor.dtype,
                           tensor.shape, tensor.bytes.size()));
    }
  }
  return tensor;
}

}  // namespace

std::vector<CheckpointTensor> read_safetensors(const std::string& path,
                                               std::span<const std::uint8_t> contents) {
  const std::string_view text =
      header_of(path, {reinterpret_cast<const char*>(contents.data()), contents.size()});
  const auto data = contents.subspan(sizeof(std::uint64_t) + text.size());
  nlohmann::json header = parse_json(text, path);
  header.erase("__metadata__");
  std::vector<CheckpointTensor> tensors;
  for (const auto& item : header.items()) {
    tensors.push_back(read_tensor(path, item.key(), item.value(), data));
  }
  return tensors;
}

}  // namespace Mln::Compiler
