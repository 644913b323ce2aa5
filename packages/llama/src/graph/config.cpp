#include "config.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "settings_file.hpp"

namespace Llama {
namespace {

constexpr Mln::Error kNoConfig{"llama", 4000, "the model has no `config.json`"};

/// Far above any real model, and low enough that a damaged file cannot exhaust the memory.
constexpr std::int64_t kMostLayers = 1024;
constexpr std::int64_t kLargestHead = 4096;

std::int64_t size_of(const SettingsFile& file, const char* key, std::int64_t absent,
                     std::int64_t most = INT32_MAX) {
  const std::int64_t size = file.count(key, absent);
  if (size < 1 || size > most) file.reject(key, Mln::message("a whole number from 1 to {}", most));
  return size;
}

bool flag(const SettingsFile& file, const char* key) {
  const Json* value = file.find(key);
  if (value != nullptr && !value->is_boolean()) file.reject(key, "true or false");
  return value != nullptr && value->get<bool>();
}

double positive(const SettingsFile& file, const char* key, const Json& value) {
  if (!value.is_number() || value.get<double>() <= 0) file.reject(key, "a number above 0");
  return value.get<double>();
}

void check_architecture(const SettingsFile& file) {
  const Json* type = file.find("model_type");
  if (type == nullptr || *type != "llama") file.reject("model_type", "\"llama\"");
  const Json* activation = file.find("hidden_act");
  if (activation != nullptr && *activation != "silu" && *activation != "swish") {
    file.reject("hidden_act", "\"silu\"");
  }
  if (flag(file, "rope_interleaved")) file.reject("rope_interleaved", "false");
  if (file.find("quantization_config") != nullptr) {
    file.reject("quantization_config", "absent: start from the unquantized model");
  }
}

/// The rotary settings, in one object. Transformers 4 has `rope_theta` beside `rope_scaling`, and
/// Transformers 5 has both in `rope_parameters`.
Json rope_settings(const SettingsFile& file) {
  Json rope{{"rope_theta", 10000}, {"partial_rotary_factor", 1}, {"type", "default"}};
  for (const char* key : {"rope_theta", "partial_rotary_factor"}) {
    if (const Json* value = file.find(key)) rope[key] = *value;
  }
  for (const char* key : {"rope_parameters", "rope_scaling"}) {
    const Json* table = file.find(key);
    if (table == nullptr) continue;
    if (!table->is_object()) file.reject(key, "an object");
    rope.update(*table);
  }
  rope.emplace("rope_type", rope["type"]);
  return rope;
}

std::vector<float> rope_frequencies(const SettingsFile& file, std::int64_t head_size) {
  Json rope = rope_settings(file);
  const Json type = rope["rope_type"];
  if (type != "default" && type != "linear" && type != "llama3") {
    file.reject("rope_type", R"("default", "linear" or "llama3")");
  }
  if (rope["partial_rotary_factor"] != 1) file.reject("partial_rotary_factor", "1");
  const auto setting = [&](const char* key) { return positive(file, key, rope[key]); };
  if (type == "llama3" && setting("high_freq_factor") <= setting("low_freq_factor")) {
    file.reject("high_freq_factor", "above `low_freq_factor`");
  }

  std::vector<float> frequencies;
  for (std::int64_t pair = 0; pair < head_size / 2; ++pair) {
    // In f32, like Transformers: at far positions the last bit of a frequency shows.
    const float exponent = static_cast<float>(2 * pair) / static_cast<float>(head_size);
    const double original = 1 / static_cast<float>(std::pow(setting("rope_theta"), exponent));
    // How much of the original is kept; the rest is slowed down by `factor`.
    double kept = 0;
    if (type == "llama3") {
      const double turns =
          original * setting("original_max_position_embeddings") / (2 * std::numbers::pi);
      const double low = setting("low_freq_factor");
      kept = std::clamp((turns - low) / (setting("high_freq_factor") - low), 0.0, 1.0);
    }
    const double slowed = type == "default" ? original : original / setting("factor");
    frequencies.push_back(static_cast<float>(std::lerp(slowed, original, kept)));
  }
  return frequencies;
}

}  // namespace

Config read_config(std::string_view graph) {
  const SettingsFile file(graph, "config.json");
  if (!file.exists()) {
    Mln::raise(
        Mln::diagnostic(kNoConfig)
            .with_location(Mln::message("models.{}.source", graph))
            .with_help("name a model folder as Transformers saves it, or `hf://owner/name`"));
  }
  check_architecture(file);

  Config config{};
  config.vocabulary = size_of(file, "vocab_size", 32000);
  config.width = size_of(file, "hidden_size", 4096);
  config.mlp_width = size_of(file, "intermediate_size", 11008);
  config.layers = size_of(file, "num_hidden_layers", 32, kMostLayers);
  config.heads = size_of(file, "num_attention_heads", 32);
  config.kv_heads = size_of(file, "num_key_value_heads", config.heads);
  config.head_size = size_of(file, "head_dim", config.width / config.heads, kLargestHead);
  config.max_positions = size_of(file, "max_position_embeddings", 2048);
  if (config.heads % config.kv_heads != 0) {
    file.reject("num_key_value_heads", "a divisor of `num_attention_heads`");
  }
  if (config.head_size % 2 != 0) file.reject("head_dim", "even");

  const Json* epsilon = file.find("rms_norm_eps");
  config.norm_epsilon = epsilon == nullptr ? 1e-6 : positive(file, "rms_norm_eps", *epsilon);
  config.frequencies = rope_frequencies(file, config.head_size);
  config.attention_bias = flag(file, "attention_bias");
  config.mlp_bias = flag(file, "mlp_bias");
  config.tied_embeddings = flag(file, "tie_word_embeddings");
  return config;
}

}  // namespace Llama
