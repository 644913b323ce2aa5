// The Llama graph: forward(tokens, position, cache) -> (logits of the last token, cache).

#include <algorithm>
#include <cmath>
#include <string>

#include <llama/sizes.hpp>
#include <mln/sdk/functional.hpp>
#include <mln/sdk/nn/linear.hpp>
#include <mln/sdk/nn/silu.hpp>
#include <syn/build.hpp>
#include <syn/package.hpp>

#include "config.hpp"
#include "text_settings.hpp"

namespace Llama {
namespace {

using namespace Mln::Sdk;
using namespace Mln::Sdk::Functional;
using Mln::DType;

constexpr Mln::Error kBadCache{"llama", 4010,
                               "`cache` is \"{}\", not \"auto\", \"f32\" or \"f16\""};

/// What every layer of one call shares.
struct Step {
  Tensor position;
  Tensor cache;
};

// Each constructor takes `key`, the prefix of its weights in a Transformers checkpoint.

Nn::Linear* add_linear(Module& parent, const std::string& key, const std::string& name,
                       std::int64_t outputs, std::int64_t inputs, bool has_bias) {
  return parent.modules.insert<Nn::Linear>(
      name, Weight{key + name + ".weight", {outputs, inputs}},
      has_bias ? Weight{key + name + ".bias", {outputs}} : Weight{});
}

class Norm : public Module {
 public:
  Norm(const std::string& key, const Config& config) : epsilon_(config.norm_epsilon) {
    parameters.insert("weight", {key + "weight", {config.width}});
  }

  Tensor forward(const Tensor& x) {
    return operations.insert<RmsNorm>(x, parameters.at("weight"), epsilon_);
  }

 private:
  double epsilon_;
};

class Embedding : public Module {
 public:
  explicit Embedding(const Weight& table) { parameters.insert("weight", table); }

  Tensor forward(const Tensor& tokens) {
    return operations.insert<Gather>(parameters.at("weight"), tokens, 0);
  }
};

class SelfAttention : public Module {
 public:
  SelfAttention(const std::string& key, const Config& config, std::int64_t layer)
      : config_(config), layer_(layer) {
    const std::int64_t inner = config.heads * config.head_size;
    const std::int64_t kv_inner = config.kv_heads * config.head_size;
    add_linear(*this, key, "q_proj", inner, config.width, config.attention_bias);
    add_linear(*this, key, "k_proj", kv_inner, config.width, config.attention_bias);
    add_linear(*this, key, "v_proj", kv_inner, config.width, config.attention_bias);
    add_linear(*this, key, "o_proj", config.width, inner, config.attention_bias);
  }

  Tensor forward(const Tensor& x, Step& step) {
    const auto project = [&](std::string_view projection, std::int64_t heads) {
      return operations.insert<Reshape>(modules.forward<Nn::Linear>(projection, x),
                                        Shape{Tensor::Dynamic, heads, config_.head_size});
    };
    const auto rotate = [&](const Tensor& heads) {
      return operations.insert<Rotary>(heads, step.position, config_.frequencies);
    };
    const std::vector<Tensor> attended = operations.insert_many<CachedAttention>(
        rotate(project("q_proj", config_.heads)), rotate(project("k_proj", config_.kv_heads)),
        project("v_proj", config_.kv_heads), step.cache, step.position, layer_,
        1 / std::sqrt(static_cast<double>(config_.head_size)));
    step.cache = attended[1];
    const Shape merged{Tensor::Dynamic, config_.heads * config_.head_size};
    return modules.forward<Nn::Linear>("o_proj", operations.insert<Reshape>(attended[0], merged));
  }

 private:
  const Config& config_;
  std::int64_t layer_;
};

class Mlp : public Module {
 public:
  Mlp(const std::string& key, const Config& config) {
    add_linear(*this, key, "gate_proj", config.mlp_width, config.width, config.mlp_bias);
    add_linear(*this, key, "up_proj", config.mlp_width, config.width, config.mlp_bias);
    add_linear(*this, key, "down_proj", config.width, config.mlp_width, config.mlp_bias);
    modules.insert<Nn::SiLU>("act_fn");
  }

  Tensor forward(const Tensor& x) {
    const Tensor gate =
        modules.forward<Nn::SiLU>("act_fn", modules.forward<Nn::Linear>("gate_proj", x));
    const Tensor up = modules.forward<Nn::Linear>("up_proj", x);
    return modules.forward<Nn::Linear>("down_proj", operations.insert<Multiply>(gate, up));
  }
};

class Layer : public Module {
 public:
  Layer(const std::string& key, const Config& config, std::int64_t layer) {
    modules.insert<Norm>("input_layernorm", key + "input_layernorm.", config);
    modules.insert<SelfAttention>("self_attn", key + "self_attn.", config, layer);
    modules.insert<Norm>("post_attention_layernorm", key + "post_attention_layernorm.", config);
    modules.insert<Mlp>("mlp", key + "mlp.", config);
  }

  Tensor forward(const Tensor& input, Step& step) {
    Tensor normed = modules.forward<Norm>("input_layernorm", input);
    const Tensor x =
        operations.insert<Add>(input, modules.forward<SelfAttention>("self_attn", normed, step));
    normed = modules.forward<Norm>("post_attention_layernorm", x);
    return operations.insert<Add>(x, modules.forward<Mlp>("mlp", normed));
  }
};

class Layers : public Module {
 public:
  Layers(const std::string& key, const Config& config) {
    for (std::int64_t layer = 0; layer < config.layers; ++layer) {
      const std::string number = std::to_string(layer);
      modules.insert<Layer>(number, key + number + ".", config, layer);
    }
  }

  Tensor forward(Tensor x, Step& step) {
    for (const auto& [number, layer] : modules) x = modules.forward<Layer>(number, x, step);
    return x;
  }
};

/// An f16 cache halves what a long context reads, and is finer than quantized weights are.
DType cache_dtype(std::string_view graph) {
  const std::string_view choice = LLAMA_CACHE;
  if (choice == "auto") {
    const bool exact = Syn::Build::codec(Mln::message("{}.layers", graph)) == "f32";
    return exact ? DType::Float32 : DType::Float16;
  }
  if (choice != "f32" && choice != "f16") {
    Mln::raise(Mln::diagnostic(kBadCache, choice).with_location("packages.llama.cache"));
  }
  return *Mln::parse_dtype(choice);
}

class Model : public Module {
 public:
  Model() : config_(read_config("llama")) {
    name = "llama";
    const std::string embedding_key = "model.embed_tokens.weight";
    Weight table{embedding_key, {config_.vocabulary, config_.width}};
    Weight head{"lm_head.weight", table.shape};
    if (config_.tied_embeddings) {
      table.alternatives = {head.name};
      head = table;
    }
    modules.insert<Embedding>("embed_tokens", table);
    modules.insert<Layers>("layers", "model.layers.", config_);
    modules.insert<Norm>("norm", "model.norm.", config_);
    modules.insert<Nn::Linear>("lm_head", head);

    const auto context = std::min<std::int64_t>(LLAMA_CONTEXT, config_.max_positions);
    cache_ = CachedAttention::cache_type(config_.layers, config_.kv_heads, context,
                                         config_.head_size, cache_dtype(name));
    Sizes sizes{Mln::bit_width(*cache_.dtype) / 8, static_cast<std::uint32_t>(context),
                static_cast<std::uint32_t>(config_.vocabulary)};
    for (const std::int64_t extent : cache_.shape) sizes.cache_bytes *= extent;
    Syn::Build::asset(name + "/sizes", std::as_bytes(std::span(&sizes, 1)));
    pack_text_settings(name);
  }

  [[nodiscard]] std::vector<std::vector<Tensor>> specializations() const override {
    return {{Tensor({Tensor::Dynamic}, DType::Int32), Tensor({}, DType::Int32), cache_}};
  }

  [[nodiscard]] std::vector<std::pair<std::size_t, std::size_t>> aliases() const override {
    return {{1, 2}};
  }

  std::vector<Tensor> graph(std::span<const Tensor> inputs) override {
    const Tensor& tokens = inputs[0];
    Step step{inputs[1], inputs[2]};
    Tensor x = modules.forward<Embedding>("embed_tokens", tokens);
    x = modules.forward<Layers>("layers", x, step);

    const Tensor last =
        operations.insert<Subtract>(operations.insert<GetDimensionSize>(tokens, 0), integer(1));
    x = operations.insert<DynamicSlice>(x, std::vector{last, integer(0)}, Shape{1, config_.width});
    x = modules.forward<Norm>("norm", operations.insert<Reshape>(x, Shape{config_.width}));
    return {modules.forward<Nn::Linear>("lm_head", x), step.cache};
  }

 private:
  Tensor integer(double value) {
    return operations.insert<Const>(Weight{{}, {}, value}, false, DType::Int32);
  }

  Config config_;
  Tensor cache_;
};

}  // namespace
}  // namespace Llama

PUBLISH(llama, Llama::Model{});
