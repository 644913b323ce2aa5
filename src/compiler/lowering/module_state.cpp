#include "compiler/lowering/module_state.hpp"

#include <mln/error.hpp>
#include <mln/sdk/scope.hpp>

#include "base/checked.hpp"
#include "compiler/lowering/trace.hpp"
#include "compiler/weights/sdk_scheme.hpp"

namespace Mln::Compiler {
namespace {

using Sdk::Functional::Const;

constexpr Error kTwoShapes{1204, "the weight `{}` is declared as {} here, and as {} at `{}`"};
constexpr Error kBadDecode{2018, "the `decode` of the codec `{}` is not valid: {}"};

template <typename... Args>
void require(bool condition, const StoredWeight& weight, std::string_view reason,
             const Args&... arguments) {
  if (condition) return;
  raise(diagnostic(kBadDecode, weight.codec_name(), message(reason, arguments...))
            .with_location(weight.graph_path));
}

}  // namespace

StoredWeight dense_weight(const Const& source) {
  const Sdk::Weight weight = named_weight(source);
  std::vector keys{weight.name};
  keys.insert(keys.end(), weight.alternatives.begin(), weight.alternatives.end());
  return {keys, weight.shape, source.path()};
}

std::size_t ModuleState::add_weight(const StoredWeight& weight) {
  const auto [entry, is_new] = weight_numbers_.try_emplace(weight.name(), weights_.size());
  if (is_new) weights_.push_back(weight);
  if (const StoredWeight& first = weights_[entry->second]; first.shape != weight.shape) {
    raise(diagnostic(kTwoShapes, weight.keys.front(), weight.shape, first.shape, first.graph_path)
              .with_location(weight.graph_path));
  }
  return entry->second;
}

Mlir::TensorValue ModuleState::load_global(Mlir::Block& block, const std::string& parameter,
                                           const Mlir::TensorType& type) {
  const auto [entry, is_new] =
      global_numbers_.try_emplace({parameter, type.string()}, global_numbers_.size());
  const std::size_t number = entry->second;
  if (is_new) {
    globals_ += message("util.global private @w{} = #flow.parameter.named<{}::{}> : {}\n", number,
                        Mlir::quoted(graph_name_), Mlir::quoted(parameter), type);
  }
  return {block.emit(type.string(), "util.global.load immutable @w{} : {}", number, type), type};
}

Mlir::TensorValue ModuleState::load(Mlir::Block& block, const StoredWeight& weight) {
  Mlir::TensorType type{{weight.shape.begin(), weight.shape.end()}, DType::Float32};
  if (weight.panels != nullptr) {
    type = {{static_cast<std::int64_t>(weight.components().at(""))}, DType::UInt8};
  }
  add_weight(weight);
  return load_global(block, weight.name(), type);
}

void ModuleState::add_components(const Sdk::Tensor& decoding, StoredWeight& weight) {
  const std::string& key = weight.keys.front();
  for (const Sdk::Operation* operation : in_dependency_order({}, {&decoding, 1})) {
    const auto* source = dynamic_cast<const Const*>(operation);
    if (source == nullptr || source->weight.value) continue;
    const std::string& name = source->weight.name;
    require(!source->quantize, weight, "it reads `{}` through a codec again", name);
    if (!name.starts_with(key)) continue;
    const std::string suffix = name.substr(key.size());
    require(source->dtype.has_value(), weight, "it reads the component `{}` with no dtype", suffix);
    const std::uint64_t bytes = byte_size(source->weight.shape, *source->dtype).value();
    if (bytes == 0) continue;
    const std::uint64_t known =
        weight.encoding->components.try_emplace(suffix, bytes).first->second;
    require(known == bytes, weight, "it reads the component `{}` as {} and as {} bytes", suffix,
            known, bytes);
    components_[source] = weight.name(suffix);
  }
}

Sdk::Tensor ModuleState::decoded(const Const& source, DType dtype) {
  const PublishedCodec& published = codecs_->storing(source);
  Sdk::Codec& codec = *published.codec;
  StoredWeight wanted = dense_weight(source);
  // The standard codecs ignore the scheme, so a change to it need not encode their weights again.
  wanted.encoding = {published.name, codec.name, codec.storage_name(),
                     published.is_standard ? Scheme{} : policies_->at(source.path()).weights.value};
  const std::size_t number = add_weight(wanted);
  Sdk::Tensor& decoding = decodings_[{number, dtype}];
  if (decoding.def != nullptr) return decoding;

  StoredWeight& weight = weights_[number];
  Sdk::Operations operations(source.path());
  const Sdk::Scope scope(operations);
  decoding =
      codec.decode(operations, named_weight(source), sdk_scheme(weight.encoding->scheme), dtype);
  require(decoding.def != nullptr, weight, "it returns a tensor that nothing computes");
  require(decoding.shape == weight.shape, weight, "it returns the shape {}, not {}", decoding.shape,
          weight.shape);
  add_components(decoding, weight);
  return decoding;
}

Mlir::TensorValue ModuleState::load_component(Mlir::Block& block, const Const& source) {
  const Sdk::Shape& shape = source.weight.shape;
  Mlir::TensorType type{{shape.begin(), shape.end()}, source.dtype.value()};
  if (bit_width(type.dtype) < 8) {
    type = {{static_cast<std::int64_t>(byte_size(shape, type.dtype).value())}, DType::UInt8};
  }
  return load_global(block, components_.at(&source), type);
}

}  // namespace Mln::Compiler
