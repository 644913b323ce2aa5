#pragma once

// The child process in which `synps` runs the Compiler and the code of packages, so that a crash
// there becomes a diagnostic. It reads one request from standard input, and writes the events of
// <syn/compiler_api.h> to standard output.
//
// Beside the Compiler's commands it has three of its own, in which a provider is {"name", "code",
// "bundled": [path]} and a Wasm module {"name", "code", "precompiled"?}:
//   "precompile": "wasm" is one module, whose file "precompiled" it writes.
//   "exports":    "wasm" and "providers" are arrays, and "check_imports" a boolean. `result.json`
//                 in the folder "output" maps each name to {"object_name", "methods",
//                 "primitives"}.
//   "identify":   "driver" has a provider's keys. `result.json` is {"device", "asset"}.

#include <string_view>

#include "synps/installation.hpp"

namespace Synps {

/// The argument that makes `synps` a worker.
inline constexpr std::string_view kWorkerCommand = "internal-worker";

/// Returns the exit status.
[[nodiscard]] int run_worker(const Installation& installation);

}  // namespace Synps
