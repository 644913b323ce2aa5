#include <mlrt/graphrt.hpp>

#include "mlrt/graphrt/dispatch_paths.hpp"
#include "mlrt/graphrt/errors.hpp"
#include "mlrt/graphrt/hal/primitives.hpp"
#include "mlrt/graphrt/program_state.hpp"
#include "mlrt/graphrt/user/imports.hpp"
#include "mlrt/graphrt/vm/decoder.hpp"

namespace M {
namespace {

GraphRT::Module decode(std::span<const std::uint8_t> bytecode) {
  GraphRT::PrimitiveRegistry primitives = GraphRT::Hal::all_primitives();
  primitives.user_handler = GraphRT::call_user_import;
  return GraphRT::decode_module(bytecode, primitives);
}

/// Leaves it just the primitives of `module`, in the order of its imports.
ProgramOptions bound_to(const GraphRT::Module& module, ProgramOptions options) {
  options.primitives = GraphRT::bind_user_imports(module, options.primitives);
  return options;
}

}  // namespace

void verify_bytecode(std::span<const std::uint8_t> bytecode) {
  decode(bytecode);
}

void verify_bytecode(std::span<const std::uint8_t> bytecode,
                     std::span<const HostPrimitive> primitives) {
  static_cast<void>(GraphRT::bind_user_imports(decode(bytecode), primitives));
}

Program::State::State(Buffer bytes, std::shared_ptr<Device> device, ProgramOptions options)
    : bytecode(std::move(bytes)),
      module(decode(bytecode.bytes())),
      resources(std::move(device), bound_to(module, std::move(options))) {}

Program::Program(Buffer bytecode, std::shared_ptr<Device> device, ProgramOptions options)
    : state_(std::make_shared<State>(std::move(bytecode), std::move(device), std::move(options))) {}

FunctionId Program::function(std::string_view name) const {
  const auto& exports = state_->module.file.exports;
  for (std::uint32_t index = 0; index < exports.size(); ++index) {
    if (exports[index].name == name && name != State::kInitializer) return FunctionId{index};
  }
  std::string names;
  for (const std::string& known : function_names()) {
    names += Mln::message("{}`{}`", names.empty() ? "it has " : ", ", known);
  }
  Mln::raise(Mln::diagnostic(GraphRT::kUnknownFunction, name).with_help(names));
}

std::vector<std::string> Program::function_names() const {
  std::vector<std::string> names;
  for (const auto& exported : state_->module.file.exports) {
    if (exported.name != State::kInitializer) names.emplace_back(exported.name);
  }
  return names;
}

Device& Program::device() const {
  return state_->resources.device();
}

Device* Program::activations_on() const {
  return state_->resources.activations_on();
}

std::vector<const Executable*> Program::executables() const {
  return state_->resources.executables();
}

std::unordered_map<std::uintptr_t, std::string_view> Program::dispatch_paths() const {
  const auto paths = GraphRT::read_dispatch_paths(state_->bytecode.bytes());
  const auto tags = GraphRT::Hal::dispatch_tags(state_->module);
  std::unordered_map<std::uintptr_t, std::string_view> by_tag;
  if (paths.size() != tags.size()) return by_tag;
  for (std::size_t i = 0; i < tags.size(); ++i) {
    if (!paths[i].empty()) by_tag.emplace(tags[i], paths[i]);
  }
  return by_tag;
}

}  // namespace M
