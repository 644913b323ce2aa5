#include "mlrt/driver/cpu/executable.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "mlrt/driver/command_checks.hpp"
#include "mlrt/driver/errors.hpp"

namespace M::Cpu {
namespace {

[[noreturn]] void refuse(std::string_view cause) {
  Mln::raise(DriverErrors::kCannotLoad, cause);
}

}  // namespace

void CpuExecutable::Unload::operator()(void* handle) const {
  dlclose(handle);
}

CpuExecutable::CpuExecutable(std::uint64_t id, std::span<const std::uint8_t> code,
                             std::span<const std::uint32_t> constants,
                             std::span<const KernelPrimitive> kernels)
    : id_(id), file_(code), constants_(constants.begin(), constants.end()) {
  handle_.reset(dlopen(file_.library_path().c_str(), RTLD_NOW | RTLD_LOCAL));
  if (!handle_) refuse(dlerror());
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

void CpuExecutable::bind_imports(std::span<const KernelPrimitive> kernels) {
  if (library_->import_count > kMaxImports) {
    refuse(Mln::message("it calls more than {} kernel primitives", kMaxImports));
  }
  for (const std::string_view name : std::span(library_->import_names, library_->import_count)) {
    const auto kernel = std::ranges::find(kernels, name, &KernelPrimitive::name);
    if (kernel == kernels.end()) raise_unknown_kernel(name);
    imports_.push_back({name, kernel->function, kernel->user_data});
  }
}

std::optional<std::uint32_t> CpuExecutable::find_function(std::string_view name) const {
  const auto found = functions_.find(name);
  if (found == functions_.end()) return std::nullopt;
  return found->second;
}

std::vector<FunctionInfo> CpuExecutable::functions() const {
  std::vector<FunctionInfo> all;
  for (std::uint32_t index = 0; index < library_->function_count; ++index) {
    const Abi::FunctionAttributes& takes = library_->attributes[index];
    all.push_back({library_->function_names[index], takes.constant_count, takes.binding_count});
  }
  return all;
}

}  // namespace M::Cpu
