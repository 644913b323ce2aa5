/* The Compiler library's interface. `synps` loads it in a child process, so that a crash in a
 * graph package or in IREE becomes a diagnostic. The two ship together, and nothing else should
 * call this: it may change in any release, with its version.
 *
 * A request is a JSON object whose "command" is one of three. Each writes only into the existing
 * folder "output", ending with `result.json`; the same request and inputs give the same bytes.
 *
 * "lower": builds the graphs that plugins export, and writes the MLIR of their modules.
 *   request  "plugins":  [{"path", "package", "exports": [symbol], "namespace"}]
 *            "standard_codecs": the plugin of the package `quantizations`
 *            "places":   [manifest excerpt], for diagnostics. Each "place" below is an index.
 *            "policies": [{"pattern", "place", "dtype"?, "device"?, "ordinal"?: {"value", "place"},
 *                          "flags"?: {key: value}, "optimization_barrier"?, "loading"?: mode,
 *                          "schemes"?: [{"format", "place", "scope", "lifetime", "update",
 *                                        "volatile"}]}], in file order
 *            "formats":  [{"format", "place"}], the codecs that read checkpoints
 *            "hooks":    [{"plugin": index, "export", "place", "path"?: {"value", "place"}}]
 *            "models":   {graph: folder}
 *            "imports":  {graph: folder}, in which `import_onnx.py` has left a graph
 *   result   "graphs":   [{"name", "plugin": index or null, "entrypoint",
 *                          "modules": [{"mlir": file, "flags": [IREE flag]}],
 *                          "uses": [{"device": URI, "module": index, "is_part"}], best first,
 *                          "signatures": [signature],
 *                          "parameters": file, "volatile": [weight index]}]
 *            "plan":     a file of {"paths": for each graph, [{"path", "dtype", "codec", "backend",
 *                        "optimization_barrier", "residency"}], "hooks": for each, [path],
 *                        "formats": ["package:export"]}
 *            "assets":   [{"name", "file"}]
 *            "inputs":   [path] of each model file that a graph asked for, present or not
 *   A signature is {"symbol": the module's exported function,
 *                   "inputs": [{"dtype", "shape", "by_value"}], "results": [{"dtype", "shape"}],
 *                   "aliases": [[result, input]],
 *                   "stages": [{"device", "symbol", "inputs": [[value, by_value]],
 *                               "results": [value]}], as `Mln::Package::Stage`}.
 *   A dynamic extent is -1. A "by_value" input is an i32 scalar that the function takes as a VM
 *   integer; the others, and all results, are buffer views. Files are relative to "output".
 *
 * "compile": compiles one module to `module.vmfb`, and verifies that. If IREE fails, it leaves
 *            `reproducer.txt`, a response file for `iree-compile`.
 *   request  "graph": name, "mlir": path, "flags": [IREE flag], "iree_compile": path,
 *            "cpu": level, or "" for a GPU
 *   result   {}
 *
 * "encode": converts one graph's weights to `weights.bin`.
 *   request  "parameters": path, "checkpoints": [file or folder], "jobs", "memory_bytes"
 *   result   "parameters": [{"name", "weight": index, "codec", "storage", "offset", "bytes"}], at
 *            multiples of 64. A module asks for one by "name", with its graph's name as the scope.
 *            "inputs": [path] of each checkpoint file and plugin read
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
 * on the calling thread. Each is one line, and is valid until `on_event` returns. */
int32_t mln_compiler_run(const char* request, mln_compiler_event_fn on_event, void* user_data);

#ifdef __cplusplus
}
#endif
