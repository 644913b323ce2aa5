#include "mlrt/driver/cuda/library.hpp"

#include <dlfcn.h>

#include "mlrt/driver/errors.hpp"

namespace M::Cuda {
namespace {

template <typename Function>
bool find_symbol(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

}  // namespace

#define MLN_AND_FOUND(name, ...) &&find_symbol(library, #name, api.name)

void raise_absent(std::string_view path, std::string_view cause) {
  Mln::raise(Mln::diagnostic(DriverErrors::kAbsent, "cuda", path, cause)
                 .with_help("it needs NVIDIA's driver for CUDA 12 or later, and a GPU that "
                            "`CUDA_VISIBLE_DEVICES` does not hide; or use another device"));
}

Api open_cuda(std::string_view path) {
  Api api{};
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  const bool is_whole = library != nullptr MLN_CUDA_FUNCTIONS(MLN_AND_FOUND);
  if (!is_whole) raise_absent(path, dlerror());
  if (const CUresult result = api.cuInit(0); result != CUDA_SUCCESS) {
    raise_absent(path, describe(api, "cuInit", result));
  }
  return api;
}

std::optional<BlasApi> open_cublas() {
  for (const char* name : {"libcublas.so.13", "libcublas.so.12"}) {
    BlasApi api{};
    void* library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    const bool is_whole = library != nullptr MLN_CUBLAS_FUNCTIONS(MLN_AND_FOUND);
    cublasHandle_t probe = nullptr;
    if (!is_whole || api.cublasCreate_v2(&probe) != CUBLAS_STATUS_SUCCESS) continue;
    api.cublasDestroy_v2(probe);
    return api;
  }
  return std::nullopt;
}

#undef MLN_AND_FOUND

std::string describe(const Api& api, const char* call, CUresult result) {
  const char* name = nullptr;
  if (api.cuGetErrorName(result, &name) != CUDA_SUCCESS) name = nullptr;
  return Mln::message("`{}` returned {}", call, name != nullptr ? name : std::to_string(result));
}

}  // namespace M::Cuda
