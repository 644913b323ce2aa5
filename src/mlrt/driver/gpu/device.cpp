#include "mlrt/driver/gpu/device.hpp"

#include <fnmatch.h>

#include "mlrt/driver/errors.hpp"
#include "mlrt/driver/gpu/command_buffer.hpp"
#include "mlrt/driver/gpu/queue.hpp"
#include "mlrt/driver/gpu/timeline.hpp"

namespace M::Gpu {
namespace {

class GpuDevice final : public Device {
 public:
  explicit GpuDevice(std::unique_ptr<Backend> backend)
      : context_(Context::create(std::move(backend))), backend_(context_->backend()) {}

  const DeviceInfo& info() const override { return backend_.info(); }

  ProfileSupport profile_support() const override {
    return {.executable_metadata = true, .dispatch_times = backend_.capabilities().has_timestamps};
  }

  std::optional<std::int64_t> query(std::string_view category,
                                    std::string_view key) const override {
    if (category == "hal.device.id") {
      return fnmatch(std::string(key).c_str(), info().driver.c_str(), 0) == 0;
    }
    if (category == "hal.executable.format") return key == format();
    if (category == "hal.device" && key == "concurrency") return 1;
    if (category == "mln.device" && key == "lost") return backend_.is_lost();
    if (category == "mln.device" && key == "emulated") return backend_.capabilities().is_emulated;
    return std::nullopt;
  }

  Buffer allocate(std::size_t size, MemoryKind kind) override {
    return context_->allocate(size, kind);
  }

  bool can_bind(const Buffer& buffer) const override {
    const std::optional<Region> region = context_->locate(buffer);
    return region && region->offset % kBufferAlignment == 0;
  }

  std::unique_ptr<Executable> load_executable(std::string_view code_format,
                                              std::span<const std::uint8_t> code,
                                              std::span<const std::uint32_t> constants,
                                              std::span<const KernelPrimitive> kernels) override {
    backend_.require_usable();
    if (code_format != format()) {
      Mln::raise(DriverErrors::kCannotLoad, Mln::message("it is `{}`, and `{}` runs `{}`",
                                                         code_format, info().uri(), format()));
    }
    if (!constants.empty()) {
      Mln::raise(DriverErrors::kCannotLoad, "it takes constants when it is loaded");
    }
    return std::make_unique<GpuExecutable>(backend_, code, kernels);
  }

  std::unique_ptr<CommandBuffer> create_command_buffer() override {
    return std::make_unique<GpuCommandBuffer>(*context_);
  }

  std::unique_ptr<Timeline> create_timeline() override {
    return std::make_unique<GpuTimeline>(backend_);
  }

  std::unique_ptr<Queue> create_queue() override { return Gpu::create_queue(*context_); }

 private:
  std::string_view format() const { return backend_.capabilities().executable_format; }

  std::shared_ptr<Context> context_;
  Backend& backend_;
};

}  // namespace

void refuse_options(std::string_view driver, std::string_view path, const DeviceOptions& options) {
  if (options.threads == 0 && !options.pool) return;
  Mln::raise(Mln::diagnostic(DriverErrors::kCannotOpen, driver, path, "a GPU takes no threads")
                 .with_help("give them only to `local-task://`"));
}

std::shared_ptr<Device> create_device(std::unique_ptr<Backend> backend) {
  return std::make_shared<GpuDevice>(std::move(backend));
}

}  // namespace M::Gpu
