#include "mlrt/driver/cpu/executable.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

#include "base/system_error.hpp"
#include "mlrt/driver/errors.hpp"

namespace M::Cpu {
namespace {

[[noreturn]] void refuse(std::string_view cause) {
  Mln::raise(DriverErrors::kCannotLoad, cause);
}

std::string path_of(const Mln::FileDescriptor& file) {
  return Mln::message("/proc/self/fd/{}", file.get());
}

}  // namespace

void CpuExecutable::Unload::operator()(void* handle) const {
  dlclose(handle);
}

CpuExecutable::CpuExecutable(std::uint64_t id, std::span<const std::uint8_t> code,
                             std::span<const std::uint32_t> constants,
                             std::span<const KernelPrimitive> kernels)
    : id_(id), constants_(constants.begin(), constants.end()) {
  open(code);
  const auto query = reinterpret_cast<Abi::QueryFunction>(dlsym(handle_.get(), Abi::kQuerySymbol));
  const Abi::Environment environment{};
  if (query != nullptr) library_ = query(Abi::kVersion, &environment);
  if (library_ == nullptr || library_->header->version != Abi::kVersion) {
    refuse(Mln::message("it is not an IREE library of version {}", Abi::kVersion));
  }
  if (library_->constant_count != constants.size()) refuse("it takes another number of constants");
  if (library_->function_count != 0 && (!library_->function_names || !library_->attributes)) {
    refuse("its functions have no names or no attributes");
  }
  for (std::uint32_t index = 0; index < library_->function_count; ++index) {
    const std::string_view name = library_->function_names[index];
    const std::size_t pages = library_->attributes[index].local_memory_pages;
    if (pages * Abi::kLocalMemoryPageBytes > kMaxLocalMemoryBytes) {
      refuse(Mln::message("`{}` needs over {} bytes of local memory", name, kMaxLocalMemoryBytes));
    }
    functions_.emplace(name, index);
  }
  bind_imports(kernels);
}

void CpuExecutable::open(std::span<const std::uint8_t> code) {
  file_ = Mln::FileDescriptor(memfd_create("mlrt-graph", MFD_CLOEXEC));
  if (!file_) refuse(Mln::system_error_text());
  while (!code.empty()) {
    const ssize_t written = write(file_.get(), code.data(), code.size());
    if (written < 0) refuse(Mln::system_error_text());
    code = code.subspan(written);
  }
  // `dlopen` goes by name first. If the host loaded a library from this descriptor's number and
  // then closed it, we would get that library: move on to a number that is not known.
  while (const std::unique_ptr<void, Unload> namesake{
      dlopen(path_of(file_).c_str(), RTLD_LAZY | RTLD_NOLOAD)}) {
    const int moved = fcntl(file_.get(), F_DUPFD_CLOEXEC, file_.get() + 1);
    if (moved < 0) refuse(Mln::system_error_text());
    file_ = Mln::FileDescriptor(moved);
  }
  handle_.reset(dlopen(path_of(file_).c_str(), RTLD_NOW | RTLD_LOCAL));
  if (!handle_) refuse(dlerror());
}

void CpuExecutable::bind_imports(std::span<const KernelPrimitive> kernels) {
  if (library_->import_count > kMaxImports) {
    refuse(Mln::message("it calls more than {} kernel primitives", kMaxImports));
  }
  for (const std::string_view name : std::span(library_->import_names, library_->import_count)) {
    const auto kernel = std::ranges::find(kernels, name, &KernelPrimitive::name);
    if (kernel == kernels.end()) {
      Mln::raise(Mln::diagnostic(DriverErrors::kUnknownKernel, name)
                     .with_help("use a runtime as new as the compiler that built the graph"));
    }
    imports_.push_back({name, kernel->function, kernel->user_data});
  }
}

std::optional<std::uint32_t> CpuExecutable::find_function(std::string_view name) const {
  const auto found = functions_.find(name);
  if (found == functions_.end()) return std::nullopt;
  return found->second;
}

}  // namespace M::Cpu
