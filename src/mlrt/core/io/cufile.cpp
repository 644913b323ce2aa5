#include "mlrt/core/io/cufile.hpp"

#include <dlfcn.h>
#include <fcntl.h>

#include <memory>

#include <mln/error.hpp>

#include "base/file_descriptor.hpp"
#include "base/system_error.hpp"

namespace M {
namespace {

template <typename Function>
bool find(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(::dlsym(library, name));
  return function != nullptr;
}

std::string refusal(std::string_view function, ssize_t code) {
  return Mln::message("`{}` failed with cuFile's error {}", function, code);
}

}  // namespace

CuFile::CuFile(const std::string& library) {
  void* handle = ::dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  CuFileApi::DriverOpen* open_driver = nullptr;
  if (handle == nullptr || !find(handle, "cuFileDriverOpen", open_driver) ||
      !find(handle, "cuFileHandleRegister", register_) ||
      !find(handle, "cuFileHandleDeregister", deregister_) || !find(handle, "cuFileRead", read_) ||
      !find(handle, "cuFileWrite", write_)) {
    failure_ = ::dlerror();
    return;
  }
  const int code = open_driver().code;
  if (code != CuFileApi::kSuccess && code != CuFileApi::kDriverAlreadyOpen) {
    failure_ = refusal("cuFileDriverOpen", code);
  }
}

std::string CuFile::run(const FileTransfer& transfer, void* base) const {
  if (!failure_.empty()) return failure_;
  // A descriptor of its own: cuFile needs O_DIRECT, and registers each one only once at a time.
  const int access = ::fcntl(transfer.descriptor, F_GETFL) & O_ACCMODE;
  const Mln::FileDescriptor file(::open(transfer.link().c_str(), access | O_DIRECT | O_CLOEXEC));
  if (!file) return "the file does not open with O_DIRECT: " + Mln::system_error_text();

  CuFileApi::FileDescription description{};
  description.type = CuFileApi::kOpaqueDescriptor;
  description.file.descriptor = file.get();
  CuFileApi::Handle handle = nullptr;
  if (const int code = register_(&handle, &description).code; code != CuFileApi::kSuccess) {
    return refusal("cuFileHandleRegister", code);
  }
  const std::unique_ptr<void, CuFileApi::HandleDeregister*> registration(handle, deregister_);

  // The memory is not registered: that pays only if it is used often, and needs aligned ranges.
  const char* name = transfer.is_read ? "cuFileRead" : "cuFileWrite";
  for (std::size_t done = 0; done < transfer.buffer.size();) {
    const std::size_t size = transfer.buffer.size() - done;
    const auto in_file = static_cast<off_t>(transfer.offset + done);
    const auto in_memory = static_cast<off_t>(transfer.buffer.device_offset() + done);
    const ssize_t moved = transfer.is_read ? read_(handle, base, size, in_file, in_memory)
                                           : write_(handle, base, size, in_file, in_memory);
    if (moved == -1) return Mln::message("`{}` failed: {}", name, Mln::system_error_text());
    if (moved < 0) return refusal(name, -moved);
    if (moved == 0) return Mln::message("`{}` stopped after {} bytes", name, done);
    done += static_cast<std::size_t>(moved);
  }
  return {};
}

}  // namespace M
