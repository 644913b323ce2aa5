// The `config.json` of a model as Transformers saves it.

#include <algorithm>

#include "readers.hpp"
#include "rope.hpp"

namespace Llama {
namespace {

void check_computation(const ModelSettings& file) {
  file.choice("hidden_act", "silu", {"silu", "swish"});
  if (file.flag("rope_interleaved", false)) file.reject("rope_interleaved", "false");
  if (file.has("quantization_config")) {
    file.reject("quantization_config", "absent: start from the unquantized model, or a GGUF file");
  }
}

/// Qwen's layers from `max_window_layers` on may see only the latest tokens.
void check_no_window(const ModelSettings& file, std::int64_t layers) {
  if (file.has("layer_types")) {
    for (const Json& type : file["layer_types"]) {
      if (type != "full_attention") file.reject("layer_types", type, R"("full_attention")");
    }
  } else if (file.flag("use_sliding_window", false) &&
             count_of(file, "max_window_layers", 28) < layers) {
    file.refuse("use_sliding_window");
  }
}

/// The rotary settings, in one object. Transformers 4 has `rope_theta` beside `rope_scaling`, whose
/// `rope_type` was once `type`, and Transformers 5 has both in `rope_parameters`.
ModelSettings rope_settings(const ModelSettings& file) {
  Json rope = Json::object();
  for (const char* key : {"rope_theta", "partial_rotary_factor"}) {
    rope[key] = file[key];
  }
  for (const char* key : {"rope_parameters", "rope_scaling"}) {
    const Json& table = file[key];
    if (table.is_null()) continue;
    if (!table.is_object() ||
        std::any_of(table.begin(), table.end(), [](const Json& v) { return v.is_object(); })) {
      file.reject(key, "one object for all layers");
    }
    if (table.contains("type")) rope["rope_type"] = table.at("type");
    rope.update(table);
  }
  return file.with_contents(std::move(rope));
}

void read_yarn(const ModelSettings& settings, Rope& rope, Config& config) {
  rope.scaling = Rope::Scaling::Yarn;
  const auto positions = static_cast<double>(config.max_positions);
  rope.original_context = settings.positive("original_max_position_embeddings", positions);
  rope.factor = settings.positive("factor", positions / rope.original_context);
  rope.few_turns = settings.positive("beta_slow", rope.few_turns);
  rope.many_turns = settings.positive("beta_fast", rope.many_turns);
  rope.whole_pairs = settings.flag("truncate", true);

  const auto weight = [&](const char* key) { return non_negative(settings, key, 0); };
  double gain = yarn_gain(rope.factor);
  if (weight("mscale") != 0 && weight("mscale_all_dim") != 0) {
    gain =
        yarn_gain(rope.factor, weight("mscale")) / yarn_gain(rope.factor, weight("mscale_all_dim"));
  }
  config.rotary_gain = settings.positive("attention_factor", gain);
  config.max_positions = scaled_context(rope, config.max_positions);
}

void read_rope(const ModelSettings& settings, Config& config) {
  if (settings.positive("partial_rotary_factor", 1) != 1) {
    settings.reject("partial_rotary_factor", "1");
  }
  Rope rope{.base = settings.positive("rope_theta", Rope().base)};
  // "dynamic" changes nothing up to `max_position_embeddings`, which caps the context.
  const std::string type =
      settings.choice("rope_type", "default", {"default", "linear", "dynamic", "llama3", "yarn"});
  if (type == "linear" || type == "llama3") rope.factor = settings.positive("factor", kRequired);
  if (type == "llama3") {
    rope.scaling = Rope::Scaling::Llama3;
    rope.original_context = settings.positive("original_max_position_embeddings", kRequired);
    rope.few_turns = settings.positive("low_freq_factor", kRequired);
    rope.many_turns = settings.positive("high_freq_factor", kRequired);
    if (rope.many_turns <= rope.few_turns) {
      settings.reject("high_freq_factor", "above `low_freq_factor`");
    }
  }
  if (type == "yarn") read_yarn(settings, rope, config);
  config.frequencies = rope_frequencies(rope, config.head_size);
}

}  // namespace

Config transformers_config(std::string_view graph) {
  const ModelSettings file(graph, "config.json");
  file.require(
      "name a model folder as Transformers saves it, a `.gguf` file, or `hf://owner/name`");
  const std::string type = file.choice("model_type", "", {"llama", "qwen2", "qwen3"});
  const bool is_qwen = type != "llama";
  check_computation(file);

  // The defaults are those of Transformers' configuration classes.
  Config config;
  config.vocabulary = size_of(file, "vocab_size", is_qwen ? 151936 : 32000);
  config.width = size_of(file, "hidden_size", 4096);
  config.mlp_width = size_of(file, "intermediate_size", is_qwen ? 22016 : 11008);
  config.layers = size_of(file, "num_hidden_layers", 32, kMostLayers);
  config.heads = size_of(file, "num_attention_heads", 32);
  const bool has_fixed_default = is_qwen && !file.contents().contains("num_key_value_heads");
  config.kv_heads = size_of(file, "num_key_value_heads", has_fixed_default ? 32 : config.heads);
  config.head_size =
      size_of(file, "head_dim", type == "qwen3" ? 128 : config.width / config.heads, kLargestHead);
  config.max_positions = size_of(file, "max_position_embeddings", is_qwen ? 32768 : 2048);
  if (config.heads % config.kv_heads != 0) {
    file.reject("num_key_value_heads", "a divisor of `num_attention_heads`");
  }
  if (config.head_size % 2 != 0) file.reject("head_dim", "even");
  if (is_qwen) check_no_window(file, config.layers);

  config.norm_epsilon = file.positive("rms_norm_eps", 1e-6);
  read_rope(rope_settings(file), config);
  config.qkv_bias = type == "qwen2" || file.flag("attention_bias", false);
  config.output_bias = type != "qwen2" && config.qkv_bias;
  config.mlp_bias = !is_qwen && file.flag("mlp_bias", false);
  config.qk_norm = type == "qwen3";
  config.tied_embeddings = file.flag("tie_word_embeddings", false);
  return config;
}

}  // namespace Llama
