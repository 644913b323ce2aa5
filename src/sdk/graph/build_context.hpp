#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <mln/sdk/module.hpp>

namespace Syn::Build {

/// Answers the calls of <syn/build.hpp> on the thread that made it, for as long as it lives.
class Context {
 public:
  Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context();

  virtual std::optional<std::string> file(std::string_view graph, std::string_view name) = 0;
  virtual std::optional<std::string> metadata(std::string_view graph) = 0;
  virtual std::vector<std::string> weight_keys(std::string_view graph) = 0;
  virtual std::vector<float> weight_values(std::string_view graph, std::string_view key,
                                           const std::vector<std::int64_t>& shape) = 0;
  virtual void asset(std::string_view name, std::string_view bytes) = 0;
  virtual std::string codec(std::string_view path) = 0;
  virtual bool has_kernels(std::string_view path) = 0;
  /// Runs the hooks on `path`, which is that of `module` or of one of its results.
  virtual Mln::Sdk::Tensor apply_hooks(Mln::Sdk::Module& /*module*/, const std::string& /*path*/,
                                       std::span<const Mln::Sdk::Tensor> /*inputs*/,
                                       Mln::Sdk::Tensor output) {
    return output;
  }

  /// The innermost one of this thread; null if there is none.
  [[nodiscard]] static Context* current();

 private:
  Context* outer_;
};

}  // namespace Syn::Build
