#include "mlrt/graphrt/vm/decoder.hpp"

#include <algorithm>
#include <deque>
#include <memory>

#include "base/checked.hpp"
#include "mlrt/graphrt/errors.hpp"
#include "mlrt/graphrt/vm/function_decoder.hpp"

namespace M::GraphRT {
namespace {

/// The arguments and the results of a calling convention such as `0ri_v`, where `v` means none.
std::pair<std::string_view, std::string_view> split_signature(std::string_view signature) {
  const std::size_t divider = signature.find('_');
  if (!signature.starts_with('0') || divider == std::string_view::npos) {
    raise_malformed("a function has no valid signature");
  }
  const auto types = [](std::string_view text) { return text == "v" ? "" : text; };
  return {types(signature.substr(1, divider - 1)), types(signature.substr(divider + 1))};
}

const Native& bind_import(const BytecodeFile::Import& import, const PrimitiveRegistry& primitives) {
  const Native* primitive = primitives.find(import.name);
  if (primitive == nullptr) Mln::raise(kUnknownImport, import.name);
  const auto [arguments, results] = split_signature(import.signature);
  if (arguments != primitive->argument_types || results != primitive->result_types) {
    raise_unsupported(Mln::message("`{}` with signature `{}`", import.name, import.signature));
  }
  return *primitive;
}

Native add_user_import(Module& module, const BytecodeFile::Import& import, Handler handler) {
  const auto [arguments, results] = split_signature(import.signature);
  if (arguments.find_first_not_of("iIfr") != std::string_view::npos ||
      results.find_first_not_of('r') != std::string_view::npos || !arguments.ends_with(results)) {
    Mln::raise(
        Mln::diagnostic(kUnsupported,
                        Mln::message("`{}` with signature `{}`", import.name, import.signature))
            .with_help("a host primitive returns tensors, and takes tensors and scalars, and then "
                       "one tensor with the dtype and shape of each result"));
  }
  const auto index = static_cast<std::uint32_t>(module.user_imports.size());
  module.user_imports.push_back({import.name, arguments, results.size()});
  return {handler, std::string(arguments), std::string(results), index};
}

/// All of a function but its body.
Function declare(const BytecodeFile::Function& source) {
  Function function;
  std::tie(function.argument_types, function.result_types) = split_signature(source.signature);
  function.word_registers = source.word_registers;
  function.ref_registers = source.ref_registers;
  for (const std::string_view types : {function.argument_types, function.result_types}) {
    if (types.find('F') != std::string_view::npos) raise_unsupported("f64 scalars");
    if (types.find_first_not_of("iIfr") != std::string_view::npos) {
      raise_malformed("a function has no valid signature");
    }
  }
  std::size_t words = 0;
  std::size_t refs = 0;
  for (const char type : function.argument_types) {
    if (type == 'I') words = Mln::round_up(words, 2);
    std::size_t& next = type == 'r' ? refs : words;
    function.argument_registers.push_back(static_cast<std::uint16_t>(next));
    next += type == 'I' ? 2 : 1;
  }
  if (words > function.word_registers || refs > function.ref_registers) {
    raise_malformed("a function has fewer registers than arguments");
  }
  return function;
}

}  // namespace

Module decode_module(std::span<const std::uint8_t> bytecode, const PrimitiveRegistry& primitives) {
  Module module{read_bytecode_file(bytecode), {}};
  std::deque<Native> user_natives;
  std::vector<const Native*> imports;
  imports.reserve(module.file.imports.size());
  for (const auto& import : module.file.imports) {
    if (is_user_name(import.name)) {
      user_natives.push_back(add_user_import(module, import, primitives.user_handler));
      imports.push_back(&user_natives.back());
    } else {
      imports.push_back(&bind_import(import, primitives));
    }
  }
  for (const auto& [name, version] : module.file.dependencies) {
    if (version > primitives.version_of(name)) {
      raise_unsupported(Mln::message("version {} of module `{}`", version, name));
    }
  }
  for (const auto& function : module.file.functions) module.functions.push_back(declare(function));

  const auto operations = std::make_unique<Operations>();
  add_scalar_operations(*operations);
  add_storage_operations(*operations);
  for (std::size_t index = 0; index < module.functions.size(); ++index) {
    decode_function(module, index, *operations, imports);
  }
  return module;
}

}  // namespace M::GraphRT
