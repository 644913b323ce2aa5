#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <mln/buffer.hpp>

#include "runtime/quota.hpp"

namespace Mln {

class Recorder;

using BufferList = std::span<const std::reference_wrapper<const Buffer>>;

/// What a Session does for the orchestration and the providers that it runs.
class Services {
 public:
  virtual ~Services() = default;

  [[nodiscard]] virtual Buffer asset(std::string_view name) = 0;
  /// Unless `value` is empty, the state is set to it.
  [[nodiscard]] virtual Buffer state(std::string_view name, std::size_t size,
                                     const Buffer& value) = 0;
  [[nodiscard]] virtual std::vector<Buffer> run_graph(std::string_view path, BufferList inputs) = 0;
  virtual void emit(const Buffer& buffer, std::size_t offset) = 0;
  [[nodiscard]] virtual std::vector<std::string> devices() = 0;
  virtual void cancel() noexcept = 0;
  virtual void raise_if_cancelled() const = 0;

  /// Null unless the Session records. Not virtual, so that asking costs a call next to nothing.
  [[nodiscard]] Recorder* recorder() const { return active_recorder_; }
  [[nodiscard]] Quota& quota() { return quota_; }

 protected:
  void set_recorder(Recorder* recorder) { active_recorder_ = recorder; }

 private:
  Recorder* active_recorder_ = nullptr;
  Quota quota_;
};

}  // namespace Mln
