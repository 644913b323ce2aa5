#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/mapped_file.hpp"
#include "compiler/weights/safetensors.hpp"
#include "compiler/weights/storage.hpp"

namespace Mln::Compiler {

/// The tensors of some checkpoint files, mapped and found by key.
class Checkpoint {
 public:
  /// Each source is a file, or a folder whose `*.safetensors` files are its shards.
  ///
  /// Throws E1200 if one has no file, E1201 if a file is bad, and E1202 if a key is in two files.
  explicit Checkpoint(const std::vector<std::string>& sources);

  /// The tensor for `weight`, valid as long as this object and in a known `ElementFormat`.
  ///
  /// Throws E1203 if it is absent, E1204 if its shape differs, and E1205 for another dtype.
  [[nodiscard]] const CheckpointTensor& tensor_for(const StoredWeight& weight) const;

  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }

 private:
  void add_file(const std::string& path);

  std::vector<std::string> files_;
  std::vector<MappedFile> mappings_;
  std::map<std::string, CheckpointTensor> tensors_;
};

}  // namespace Mln::Compiler
