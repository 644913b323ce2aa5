#pragma once

// What a build asks of the Runtime about the code that it packs. Link mln_runtime.

#include <map>
#include <string>
#include <vector>

#include <mln/package.hpp>

namespace Mln {

/// Machine code for `Package::Wasm::precompiled`, made from `wasm.code`.
///
/// It suits debug and release builds alike: it is for one fixed level of the host's architecture,
/// whatever else this CPU has, and a Runtime that cannot use it compiles `code` instead.
///
/// Throws Diagnostic E3200 if the module is invalid.
[[nodiscard]] Package::Payload precompile_wasm(const Package::Wasm& wasm);

/// What ENTRYPOINT and ENTRYPOINTS export from one module.
struct Exports {
  /// The object's `name`. Empty if it has none, or if `forward` is the only method.
  std::string object_name;
  /// Values for `Package::Entrypoint::symbol`, `forward` among them. Empty without either macro.
  std::vector<std::string> methods;
  /// Of a provider: the `kinds` of each host primitive, by its `module.name`.
  std::map<std::string, std::string> primitives;
};

/// Runs the module's static constructors in the sandbox, and asks it. Set `precompiled` first, or
/// the module is compiled again.
///
/// If `providers` is given, also loads those as `provider_exports` does and checks each IMPORT
/// against them as `Session::load` will: E3801 if it is missing, E3802 if its signature differs.
[[nodiscard]] Exports wasm_exports(const Package::Wasm& wasm,
                                   const std::vector<Package::Provider>* providers = nullptr);

/// Loads the library and its bundle into this process, which runs their static constructors but
/// not that of the PROVIDER instance.
///
/// Throws Diagnostic E3800 if it does not load or is no provider.
[[nodiscard]] Exports provider_exports(const Package::Provider& provider);

/// Checks the host primitives that `graph` calls against `primitives`, as in `Exports`, the way
/// `Session::load` will: E3302 if one is missing, E3332 if it has another number of operands.
void check_host_primitives(const Package::Graph& graph,
                           const std::map<std::string, std::string>& primitives);

}  // namespace Mln
