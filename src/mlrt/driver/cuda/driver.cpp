#include "mlrt/driver/cuda/driver.hpp"

#include <charconv>

#include "mlrt/driver/cuda/backend.hpp"
#include "mlrt/driver/errors.hpp"
#include "mlrt/driver/gpu/device.hpp"

namespace M::Cuda {
namespace {

/// The kernels are PTX for `sm_80`.
constexpr int kLeastMajorVersion = 8;

/// A GPU that can run graphs.
struct Card {
  /// Throws E3404 if there is none of that ordinal, and E3406 if it is unfit.
  Card(const Api& api, int ordinal) : info{"cuda", std::to_string(ordinal)} {
    const auto check = [&](const char* call, CUresult result) {
      if (result != CUDA_SUCCESS) raise_absent(info.path, describe(api, call, result));
    };
    int count = 0;
    check("cuDeviceGetCount", api.cuDeviceGetCount(&count));
    if (ordinal >= count) {
      Mln::raise(Mln::diagnostic(DriverErrors::kAbsent, info.driver, info.path,
                                 Mln::message("the number of GPUs is {}", count))
                     .with_help("ordinals start at 0, and `mln devices` lists them"));
    }
    check("cuDeviceGet", api.cuDeviceGet(&device, ordinal));
    std::array<char, 256> name{};
    check("cuDeviceGetName", api.cuDeviceGetName(name.data(), name.size() - 1, device));
    info.name = name.data();
    check("cuDeviceTotalMem", api.cuDeviceTotalMem_v2(&memory_bytes, device));

    const auto require = [&](CUdevice_attribute attribute, int least, std::string_view what) {
      int value = 0;
      check("cuDeviceGetAttribute", api.cuDeviceGetAttribute(&value, attribute, device));
      if (value >= least) return;
      Mln::raise(Mln::diagnostic(DriverErrors::kUnfit, info.uri(), info.name, what)
                     .with_help("use `vulkan://`, or another device"));
    };
    require(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, kLeastMajorVersion,
            Mln::message("compute capability {}.0", kLeastMajorVersion));
    require(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1, "unified addressing");
  }

  DeviceInfo info;
  CUdevice device = 0;
  std::size_t memory_bytes = 0;
};

class CudaDriver final : public Driver {
 public:
  std::string_view name() const override { return "cuda"; }

  std::vector<DeviceInfo> devices() const override {
    std::vector<DeviceInfo> all;
    for (int ordinal = 0;; ++ordinal) {
      try {
        all.push_back(Card(open_cuda(""), ordinal).info);
      } catch (const Mln::Diagnostic& failure) {
        if (failure.number() != DriverErrors::kUnfit.code) return all;  // `open` says why.
      }
    }
  }

  std::shared_ptr<Device> open(std::string_view path, const DeviceOptions& options) const override {
    int ordinal = 0;
    const auto [stop, error] = std::from_chars(path.begin(), path.end(), ordinal);
    if (!path.empty() && (error != std::errc{} || stop != path.end() || ordinal < 0)) {
      Mln::raise(Mln::diagnostic(DriverErrors::kBadOrdinal, name(), path, "that is no ordinal")
                     .with_help("use `cuda://0` for the first GPU"));
    }
    Gpu::refuse_options(name(), path, options);
    const Api api = open_cuda(path);
    const Card card(api, ordinal);
    return Gpu::create_device(
        std::make_unique<CudaBackend>(api, card.device, card.info, card.memory_bytes));
  }
};

}  // namespace

std::shared_ptr<const Driver> driver() {
  return std::make_shared<CudaDriver>();
}

}  // namespace M::Cuda
