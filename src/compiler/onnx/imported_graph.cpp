#include "compiler/onnx/imported_graph.hpp"

#include <algorithm>

#include <mln/sdk/scope.hpp>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/mapped_file.hpp"
#include "compiler/onnx/steps.hpp"

namespace Mln::Compiler {
namespace {

using nlohmann::json;
using namespace Sdk;

using Tensors = std::vector<Tensor>;

constexpr Error kMisfit{2031, "cannot import {}: {}"};

Tensors read_types(const json& list) {
  Tensors types;
  for (const json& type : list) {
    types.emplace_back(type.at("shape").get<Shape>(),
                       parse_dtype(type.at("dtype").get<std::string>()).value());
  }
  return types;
}

class ImportedModule final : public Module {
 public:
  ImportedModule(const std::string& graph_name, json description)
      : description_(std::move(description)) {
    name = graph_name;
    for (const json& weight : description_.at("weights")) {
      parameters.insert(weight.at("name"), Weight{weight.at("name"), weight.at("shape")});
    }
  }

  [[nodiscard]] std::vector<Tensors> specializations() const override {
    return {read_types(description_.at("inputs"))};
  }

  Tensors graph(std::span<const Tensor> inputs) override {
    Tensors values(inputs.begin(), inputs.end());
    const auto values_at = [&](const json& numbers) {
      Tensors picked;
      for (const json& number : numbers) picked.push_back(values.at(number.get<std::size_t>()));
      return picked;
    };
    for (const json& fields : description_.at("steps")) {
      const json& node = description_.at("nodes").at(fields.at("node").get<std::size_t>());
      Operations at_node(name + "." + node.at("path").get<std::string>());
      const Scope scope(at_node);
      const ImportedStep step{fields, at_node, values_at(fields.at("operands")),
                              read_types(fields.at("results"))};
      for (Tensor& result : checked_results(step, node.at("title"))) {
        values.push_back(std::move(result));
      }
    }
    return values_at(description_.at("results"));
  }

 private:
  /// The front end has planned the later steps on the types that it expects.
  Tensors checked_results(const ImportedStep& step, const std::string& node) {
    const auto refuse = [&](const std::string& reason) {
      raise(diagnostic(kMisfit, node, reason).with_location(step.operations.path()));
    };
    Tensors results;
    try {
      results = replay(step, parameters);
    } catch (const Diagnostic& failure) {
      refuse(failure.message());
    }
    const auto same = [](const Tensor& a, const Tensor& b) {
      return a.shape == b.shape && dtype_of(a) == dtype_of(b);
    };
    if (!std::ranges::equal(results, step.types, same)) {
      refuse(message("its `{}` does not give {}{}", step.text("kind"), step.dtype(), step.shape()));
    }
    return results;
  }

  json description_;
};

}  // namespace

ImportedGraph read_imported_graph(const std::string& name, const std::string& folder) {
  const std::string path = folder + "/graph.json";
  return {std::make_unique<ImportedModule>(name, parse_json(MappedFile(path).text(), path)),
          std::string(MappedFile(folder + "/functions.mlir").text())};
}

}  // namespace Mln::Compiler
