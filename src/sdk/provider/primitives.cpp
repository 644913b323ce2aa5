// PUBLISH_PRIMITIVE, and its two forms in C.

#include <mln/sdk/native/primitive.hpp>

#include <atomic>
#include <stdexcept>

#include <mln/c/sdk.h>
#include <mln/sdk/native/provider.hpp>

#include "runtime/portable/native_boundary.hpp"
#include "sdk/provider/library.hpp"

namespace Mln::Sdk::Native {
namespace {

constexpr Error kNeverFinished{3828, "the primitive dropped its `Completion` without `finish`"};

std::string primitive_kinds(char form, std::optional<M::Arity> arity) {
  if (!arity) return {form, MLN_NATIVE_ANY_OPERANDS};
  return form + std::string(arity->inputs, MLN_NATIVE_INPUT) +
         std::string(arity->outputs, MLN_NATIVE_OUTPUT);
}

const mlrt_host_call& call_in(const mln_native_value* arguments) {
  return *reinterpret_cast<const mlrt_host_call*>(arguments[0].bits);
}

void finish_from_c(void* target, const char* error) {
  const std::unique_ptr<Completion> completion(static_cast<Completion*>(target));
  completion->finish([&] {
    if (error != nullptr) throw std::runtime_error(error);
  });
}

}  // namespace

class Completion::State {
 public:
  explicit State(mln_native_sink sink) : sink_(sink) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    finish([] { raise(kNeverFinished); });
  }

  template <typename Work>
  void finish(const Work& work) noexcept {
    if (is_finished_.exchange(true)) return;
    if (report_failure(sink_, work) == 0) sink_.report(sink_.target, nullptr);
  }

 private:
  mln_native_sink sink_;
  std::atomic<bool> is_finished_{false};
};

Completion::Completion(mln_native_sink sink) : state_(std::make_shared<State>(sink)) {}

void Completion::finish() const noexcept {
  state_->finish([] {});
}

void Completion::finish(const std::function<void()>& work) const noexcept {
  state_->finish(work);
}

namespace Detail {

bool export_primitive(const char* module, const char* name, std::optional<M::Arity> arity,
                      Run run) noexcept {
  const auto call = [run = std::move(run)](const mln_native_value* arguments) {
    run(call_in(arguments));
    return 0;
  };
  return while_loading([&] {
    add_function(
        {module, name, MLN_NATIVE_PRIMITIVE, primitive_kinds(MLN_NATIVE_SYNC, arity), call});
  });
}

bool export_primitive(const char* module, const char* name, std::optional<M::Arity> arity,
                      Start start) noexcept {
  const auto call = [start = std::move(start)](const mln_native_value* arguments) {
    const Completion completion(*reinterpret_cast<const mln_native_sink*>(arguments[1].bits));
    try {
      start(call_in(arguments), completion);
    } catch (...) {
      completion.finish([] { throw; });
    }
    return 0;
  };
  return while_loading([&] {
    add_function(
        {module, name, MLN_NATIVE_PRIMITIVE, primitive_kinds(MLN_NATIVE_ASYNC, arity), call});
  });
}

extern "C" {

void mln_detail_primitive(const char* module, const char* name, size_t inputs, size_t outputs,
                          void (*run)(const mlrt_host_call*)) {
  export_primitive(module, name, M::Arity{inputs, outputs},
                   [run](const mlrt_host_call& call) { run(&call); });
}

void mln_detail_async_primitive(const char* module, const char* name, size_t inputs, size_t outputs,
                                void (*start)(const mlrt_host_call*, mlrt_completion)) {
  export_primitive(module, name, M::Arity{inputs, outputs},
                   [start](const mlrt_host_call& call, const Completion& completion) {
                     // It becomes the C code's only if that does not raise.
                     auto copy = std::make_unique<Completion>(completion);
                     start(&call, {finish_from_c, copy.get()});
                     copy.release();  // NOLINT(bugprone-unused-return-value)
                   });
}
}

}  // namespace Detail
}  // namespace Mln::Sdk::Native
