#pragma once

// Replays the front end's steps as operations of the SDK, so that policies, codecs and kernels
// apply to an ONNX model as to any graph. `onnx_frontend/program.py` describes them.

#include <string>
#include <vector>

#include <mln/sdk/module.hpp>
#include <nlohmann/json.hpp>

#include "compiler/lowering/function_state.hpp"

namespace Mln::Compiler {

struct ImportedStep {
  [[nodiscard]] Sdk::Shape list(const char* key) const { return fields.at(key); }
  [[nodiscard]] std::int64_t number(const char* key) const { return fields.at(key); }
  [[nodiscard]] double real(const char* key) const { return fields.at(key); }
  [[nodiscard]] std::string text(const char* key) const { return fields.at(key); }
  [[nodiscard]] const Sdk::Shape& shape() const { return types.front().shape; }
  [[nodiscard]] DType dtype() const { return dtype_of(types.front()); }

  const nlohmann::json& fields;
  /// Those of its node.
  Sdk::Operations& operations;
  std::vector<Sdk::Tensor> x;
  /// Of the results that the front end expects.
  std::vector<Sdk::Tensor> types;
};

/// The results of `step`, or none if its kind is unknown. `parameters` are the graph's. Call it in
/// a `Scope` of the step's operations.
[[nodiscard]] std::vector<Sdk::Tensor> replay(const ImportedStep& step,
                                              const Sdk::Parameters& parameters);

}  // namespace Mln::Compiler
