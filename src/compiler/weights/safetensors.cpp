// The format: a little-endian u64, a JSON header of that many bytes, then the data. The header maps
// each key to its "dtype", "shape" and "data_offsets", which count from the end of the header.

#include <mln/message.hpp>

#include "base/json.hpp"
#include "compiler/weights/checkpoint_file.hpp"
#include "compiler/weights/json_sizes.hpp"

namespace Mln::Compiler {
namespace {

CheckpointTensor read_tensor(const CheckpointFile& file, const std::string& key,
                             nlohmann::json& entry, std::uint64_t data_start) {
  if (!entry.is_object() || !entry["dtype"].is_string() || entry["dtype"] == std::string() ||
      !is_size_list(entry["shape"]) || !is_size_list(entry["data_offsets"]) ||
      entry["data_offsets"].size() != 2 || entry["data_offsets"][0] > entry["data_offsets"][1]) {
    file.refuse(message("`{}` lacks a valid dtype, shape or byte range", key));
  }
  const std::uint64_t begin = entry["data_offsets"][0];
  const std::uint64_t end = entry["data_offsets"][1];
  CheckpointTensor tensor{key, file.path(), entry["dtype"], entry["shape"],
                          file.data(key, data_start, begin, end - begin)};
  file.check(tensor);
  return tensor;
}

}  // namespace

std::vector<CheckpointTensor> read_safetensors(CheckpointFile& file) {
  const auto length = file.header<std::uint64_t>(0);
  nlohmann::json header = parse_json(file.header(sizeof length, length), file.path());
  header.erase("__metadata__");
  std::vector<CheckpointTensor> tensors;
  for (const auto& item : header.items()) {
    tensors.push_back(read_tensor(file, item.key(), item.value(), sizeof length + length));
  }
  return tensors;
}

}  // namespace Mln::Compiler
