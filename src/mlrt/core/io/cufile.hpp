#pragma once

#include <string>

#include "mlrt/core/io/cufile_api.hpp"
#include "mlrt/core/io/transfer.hpp"

namespace M {

/// NVIDIA's library for GPUDirect Storage. The library and its driver stay open until the process
/// ends, since the host may use them too.
class CuFile {
 public:
  /// Needs a current CUDA context: without a GPU, some versions of the library hang.
  explicit CuFile(const std::string& library);

  /// `base` is the address of the buffer's allocation, whose context is current. Returns why it
  /// failed, perhaps midway, or else nothing.
  [[nodiscard]] std::string run(const FileTransfer& transfer, void* base) const;

 private:
  std::string failure_;
  CuFileApi::HandleRegister* register_ = nullptr;
  CuFileApi::HandleDeregister* deregister_ = nullptr;
  CuFileApi::Read* read_ = nullptr;
  CuFileApi::Write* write_ = nullptr;
};

}  // namespace M
