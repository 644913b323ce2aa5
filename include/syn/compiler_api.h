/* The Compiler library's interface. `synps` loads it in a child process, so that a crash in a
 * graph package or in IREE becomes a diagnostic.
 *
 * A request is a JSON object whose "command" is one of three. Each writes only into the existing
 * folder "output", ending with `result.json`; the same request and inputs give the same bytes.
 *
 * "lower": builds the graphs that plugins export, and writes one MLIR file for each.
 *   request  "plugins":  [{"path", "exports": [symbol], "namespace"}]
 *            "policies": [{"pattern", "location", "dtype"?, "device"?, "ordinal"?,
 *                          "flags"?: {key: value}, "format"?}], in file order. "format" is the
 *                        codec of constants; "location" is quoted in diagnostics.
 *            "models":   {graph: folder}
 *   result   "graphs":   [{"name", "plugin": index, "mlir": file, "device": URI,
 *                          "flags": [IREE flag], "entrypoint", "signatures": [signature],
 *                          "parameters": file}]
 *            "assets":   [{"name", "file"}]
 *            "inputs":   [path] of each model file that a graph asked for, present or not
 *   A signature is {"symbol": the module's exported function,
 *                   "inputs": [{"dtype", "shape", "by_value"}], "results": [{"dtype", "shape"}],
 *                   "aliases": [[result, input]]}.
 *   A dynamic extent is -1. A "by_value" input is an i32 scalar that the function takes as a VM
 *   integer; the others, and all results, are buffer views. Files are relative to "output".
 *
 * "compile": compiles one graph for one CPU level to `module.vmfb`, and verifies that.
 *   request  "mlir": path, "flags": [IREE flag], "cpu": level, "iree_compile": path
 *   result   {}
 *
 * "encode": converts one graph's weights to `weights.bin`.
 *   request  "parameters": path, "checkpoints": [file or folder], "jobs", "memory_bytes"
 *   result   "parameters": [{"name", "codec", "storage", "offset", "bytes"}], at multiples of 64.
 *            A module asks for a parameter by "name", with its graph's name as the scope.
 *            "inputs": [path] of each file read
 *
 * Events are JSON objects too:
 *   {"event": "progress", "done", "total"}
 *   {"event": "diagnostic", "severity": "warning" or "error", "domain", "code": number, "message",
 *    "location", "help"}
 */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MLN_COMPILER_ABI_VERSION 1

typedef void (*mln_compiler_event_fn)(const char* event, void* user_data);

uint32_t mln_compiler_abi_version(void);

/* Returns 0, or non-zero after a diagnostic event of severity "error". Events arrive one at a time,
 * each on one line. */
int32_t mln_compiler_run(const char* request, mln_compiler_event_fn on_event, void* user_data);

#ifdef __cplusplus
}
#endif
