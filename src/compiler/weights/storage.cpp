#include "compiler/weights/storage.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include <mln/message.hpp>

#include "base/checked.hpp"
#include "base/json.hpp"
#include "base/mapped_file.hpp"
#include "mlrt/kernels/packing.hpp"

namespace Mln::Compiler {
namespace {

constexpr std::array<PanelCodec, 2> kCodecs{{
    {"f32", M::Kernels::f32_panel_bytes, M::Kernels::pack_f32_panel, false},
    {"q8", M::Kernels::q8_panel_bytes, M::Kernels::pack_q8_panel, true},
}};

}  // namespace

std::span<const PanelCodec> panel_codecs() {
  return kCodecs;
}

const PanelCodec* find_codec(std::string_view name) {
  constexpr std::string_view kPackage = "quantizations:";
  if (name.starts_with(kPackage)) name.remove_prefix(kPackage.size());
  const auto* found = std::ranges::find(kCodecs, name, &PanelCodec::name);
  return found == kCodecs.end() ? nullptr : found;
}

std::uint64_t StoredWeight::bytes() const {
  if (codec == nullptr) return byte_size(shape, DType::Float32).value();
  return ceil_div(outputs(), M::Kernels::kPanelRows) * codec->panel_bytes(inputs());
}

std::string_view StoredWeight::codec_name() const {
  return codec == nullptr ? "f32" : codec->name;
}

std::string_view StoredWeight::layout() const {
  if (codec == nullptr) return "dense";
  return transposed ? "transposed-panels" : "panels";
}

std::string StoredWeight::name() const {
  return message("{}:{}-{}", keys.front(), codec_name(), layout());
}

std::string to_json(const std::vector<StoredWeight>& weights) {
  nlohmann::json entries = nlohmann::json::array();
  for (const StoredWeight& weight : weights) {
    entries.push_back({{"keys", weight.keys},
                       {"shape", weight.shape},
                       {"path", weight.graph_path},
                       {"panels", weight.codec == nullptr ? "" : weight.codec->name},
                       {"transposed", weight.transposed}});
  }
  return entries.dump(1);
}

std::vector<StoredWeight> read_stored_weights(const std::string& path) {
  std::vector<StoredWeight> weights;
  for (const nlohmann::json& entry : parse_json(MappedFile(path).text(), path)) {
    weights.push_back({entry.at("keys"), entry.at("shape"), entry.at("path"),
                       find_codec(entry.at("panels").get<std::string>()), entry.at("transposed")});
  }
  return weights;
}

}  // namespace Mln::Compiler
