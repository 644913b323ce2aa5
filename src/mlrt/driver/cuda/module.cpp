#include "mlrt/driver/cuda/module.hpp"

#include "mlrt/driver/errors.hpp"

namespace M::Cuda {
namespace {

class PtxModule final : public Gpu::Module {
 public:
  PtxModule(CudaBackend& backend, std::span<const std::uint8_t> code)
      : backend_(backend), api_(backend.api()), module_(backend, api_.cuModuleUnload) {
    const CudaBackend::Scope scope(backend);
    const std::string terminated(code.begin(), code.end());
    std::array<char, 1024> log{};
    std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
    const CUresult result = module_.create(api_.cuModuleLoadDataEx, terminated.c_str(),
                                           options.size(), options.data(), values.data());
    check_code("cuModuleLoadDataEx", result, log.data());
  }

  std::unique_ptr<Gpu::Kernel> kernel(const Gpu::KernelSignature& signature) override {
    const CudaBackend::Scope scope(backend_);
    auto function = std::make_unique<Function>();
    function->threads = signature.threads;
    function->shared_bytes = signature.shared_bytes;
    const char* name = signature.name.c_str();
    check_code("cuModuleGetFunction",
               api_.cuModuleGetFunction(&function->handle, module_.get(), name), name);
    if (signature.shared_bytes != 0) {
      // Without this a kernel gets at most 48 KiB.
      check_code(
          "cuFuncSetAttribute",
          api_.cuFuncSetAttribute(function->handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                  static_cast<int>(signature.shared_bytes)),
          Mln::message("`{}` needs {} bytes of shared memory", name, signature.shared_bytes));
    }
    return function;
  }

 private:
  /// Blames the code for a failure that is not the device's.
  void check_code(const char* call, CUresult result, std::string_view detail) {
    try {
      backend_.check(call, result);
    } catch (const Mln::Diagnostic& failure) {
      if (failure.number() != DriverErrors::kVendorFailed.code) throw;
      const std::string cause = Mln::message("{} ({})", describe(api_, call, result), detail);
      Mln::raise(Mln::diagnostic(DriverErrors::kCannotLoad, cause).with_help(failure.help()));
    }
  }

  CudaBackend& backend_;
  const Api& api_;
  Owned<CUmodule> module_;
};

}  // namespace

std::unique_ptr<Gpu::Module> load_ptx(CudaBackend& backend, std::span<const std::uint8_t> code) {
  return std::make_unique<PtxModule>(backend, code);
}

}  // namespace M::Cuda
