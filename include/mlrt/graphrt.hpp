#pragma once

// GraphRT runs graphs that IREE 3.12 compiled to bytecode (`.vmfb`). Failures throw Diagnostic.
//
//   M::Program program(bytecode, M::DriverRegistry().open("local-task://"), options);
//   M::ExecutionContext context(program);
//   const M::Argument arguments[] = {tokens, std::int32_t{position}, cache};
//   std::vector<M::Tensor> results = context.invoke(program.function("forward"), arguments);

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include <asyncrt/cancellation.hpp>
#include <mlrt/buffer.hpp>
#include <mlrt/device.hpp>
#include <mlrt/host_primitive.hpp>
#include <mlrt/kernel_primitive.hpp>
#include <mlrt/tensor.hpp>

namespace M {

/// Checks, with no device, that GraphRT can load `bytecode`. Safe on any bytes; runs none of them.
///
/// Throws E3300 if it is malformed, E3301 for a version or an operation that is not supported, and
/// E3302 for an unknown import of IREE's own modules. Any other import is a user's host primitive.
void verify_bytecode(std::span<const std::uint8_t> bytecode);

/// Also checks those imports against `primitives`, and calls none of them: E3302 if one is missing,
/// E3332 if it has another number of operands, and E3333 for a name that is invalid or taken.
void verify_bytecode(std::span<const std::uint8_t> bytecode,
                     std::span<const HostPrimitive> primitives);

/// Returns the parameter `key` of `scope`, or nothing if there is none. A buffer that the device
/// can bind is used in place: on the CPU, one that starts at a multiple of `kBufferAlignment`.
/// Called when the Program's first context is made, and never by two threads at once.
using ParameterProvider =
    std::function<std::optional<Buffer>(std::string_view scope, std::string_view key)>;

struct ProgramOptions {
  ParameterProvider parameters;
  /// What the graph's dispatches may call by name. Names and `user_data` must outlive the Program.
  std::vector<KernelPrimitive> kernels;
  /// If set, temporaries and results are in the `HostVisible` memory of this GPU, where it and the
  /// CPU can both use them with no transfer. It is the Program's own device, unless that is the
  /// CPU.
  std::shared_ptr<Device> activations_on{};
  /// Whether parameters from `Buffer::mapped` reach CUDA memory through cuFile, not by staging.
  /// Where that fails they are staged all the same, with the warning E3522.
  bool uses_cufile = false;
  /// What the graph itself may call by name, between its dispatches.
  std::vector<HostPrimitive> primitives{};
};

/// An exported function of one Program.
enum class FunctionId : std::uint32_t {};

/// A verified module on a device. Its contexts share its decoded bytecode, its device code and its
/// parameters. Copies are handles to the same Program, and any thread may use them.
class Program {
 public:
  /// Keeps `bytecode`, which must be host-visible and never change. Throws as `verify_bytecode`.
  Program(Buffer bytecode, std::shared_ptr<Device> device, ProgramOptions options = {});

  /// Throws E3303, listing the exported names, if there is no match.
  [[nodiscard]] FunctionId function(std::string_view name) const;

  [[nodiscard]] std::vector<std::string> function_names() const;

  [[nodiscard]] Device& device() const;
  /// As in its options.
  [[nodiscard]] Device* activations_on() const;

  /// The device code, which the first context loads.
  [[nodiscard]] std::vector<const Executable*> executables() const;

  /// The graph path of each `DispatchTime::tag`, where the Compiler has left one in the bytecode.
  /// The texts last as long as the Program.
  [[nodiscard]] std::unordered_map<std::uintptr_t, std::string_view> dispatch_paths() const;

 private:
  friend class ExecutionContext;
  struct State;
  std::shared_ptr<State> state_;
};

using Argument = std::variant<std::int32_t, std::int64_t, float, Tensor>;

/// What one Session needs to run a Program: its globals, a queue, and the memory for temporaries.
/// It serves one call at a time; separate contexts run concurrently. It keeps its Program alive.
class ExecutionContext {
 public:
  /// Runs the module's initializer. The first context of a Program also loads the device code and
  /// the parameters: E3411 names a missing kernel primitive, and E3320 a missing parameter.
  explicit ExecutionContext(const Program& program);
  ExecutionContext(ExecutionContext&&) noexcept;
  ExecutionContext& operator=(ExecutionContext&&) noexcept;
  /// Waits for the host primitives that a failed or cancelled call has left running.
  ~ExecutionContext();

  /// Runs `function` to its end. A scalar result comes back as a tensor of rank 0.
  ///
  /// Tensors are passed uncopied, so one that the graph marks `iree.abi.output` is updated in place
  /// and shares its bytes with that result. The exception is a tensor that is read-only, or that
  /// the device cannot bind: the graph gets a copy of it, and E3304 refuses it as an output.
  ///
  /// Throws E3304 for arguments that do not fit, E3420 if a kernel fails, and E3500 if cancelled,
  /// which stops at the next dispatch. The context stays usable; outputs may be partly written.
  ///
  /// A host primitive's failure is thrown as it is if it is a Diagnostic, and else as E3330. A call
  /// that fails skips all that has not started, and does not wait for the primitives that have:
  /// they keep their tensors alive, which may be `arguments`, and go on reading them.
  [[nodiscard]] std::vector<Tensor> invoke(FunctionId function, std::span<const Argument> arguments,
                                           const Cancellation* cancellation = nullptr);

  /// Later calls add to `log` what they ask of the device, until it is set to null.
  void set_log(CallLog* log) noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace M
