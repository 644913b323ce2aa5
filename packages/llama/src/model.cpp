// The graph of Llama and of Qwen: forward(tokens, position, cache, wanted) -> (logits, cache).
// `wanted` lists the indices of the tokens that get a row of logits.

#include <algorithm>
#include <cmath>
#include <string>

#include <llama/sizes.hpp>
#include <mln/sdk/functional/indexing.hpp>
#include <mln/sdk/functional/transformer.hpp>
#include <mln/sdk/math.hpp>
#include <mln/sdk/nn.hpp>
#include <syn/build.hpp>
#include <syn/package.hpp>

#include "files/model_files.hpp"

namespace Llama {
namespace {

using namespace Mln::Sdk;
using Functional::CachedAttention;
using Mln::DType;
using Nn::Linear;
using Nn::RMSNorm;

constexpr Mln::Error kBadCache{"llama", 4010,
                               "`cache` is \"{}\", not \"auto\", \"f32\" or \"f16\""};

/// What every layer of one call shares.
struct Step {
  Tensor position;
  Tensor cache;
};

class SelfAttention : public Module {
 public:
  SelfAttention(const Config& config, std::int64_t layer)
      : size_(config.head_size),
        layer_(layer),
        scale_(config.rotary_gain * config.rotary_gain / std::sqrt(size_)),
        neighbouring_pairs_(config.neighbouring_pairs) {
    const bool bias = config.qkv_bias;
    q_proj_ = modules.insert<Linear>("q_proj", config.width, config.heads * size_, bias);
    k_proj_ = modules.insert<Linear>("k_proj", config.width, config.kv_heads * size_, bias);
    v_proj_ = modules.insert<Linear>("v_proj", config.width, config.kv_heads * size_, bias);
    o_proj_ =
        modules.insert<Linear>("o_proj", config.heads * size_, config.width, config.output_bias);
    if (config.qk_norm) {
      q_norm_ = modules.insert<RMSNorm>("q_norm", size_, config.norm_epsilon);
      k_norm_ = modules.insert<RMSNorm>("k_norm", size_, config.norm_epsilon);
    }
    rotary_ = modules.insert<Nn::RotaryEmbedding>("rotary_emb", config.frequencies);
  }

  Tensor forward(const Tensor& x, Step& step) {
    const Tensor q = rotated_heads(q_proj_(x), q_norm_, step);
    const Tensor k = rotated_heads(k_proj_(x), k_norm_, step);
    const Tensor v = unflatten(v_proj_(x), -1, {-1, size_});
    const std::vector<Tensor> attended =
        operations.insert_many<CachedAttention>(q, k, v, step.cache, step.position, layer_, scale_);
    step.cache = attended[1];
    return o_proj_(flatten(attended[0], -2));
  }

 private:
  Tensor rotated_heads(const Tensor& x, const Child<RMSNorm>& norm, const Step& step) {
    const Tensor heads =
        neighbouring_pairs_
            ? flatten(permute(unflatten(x, -1, {-1, size_ / 2, 2}), {0, 1, 3, 2}), -2)
            : unflatten(x, -1, {-1, size_});
    return rotary_(norm ? norm(heads) : heads, step.position);
  }

  std::int64_t size_;
  std::int64_t layer_;
  double scale_;
  bool neighbouring_pairs_;
  Child<Linear> q_proj_, k_proj_, v_proj_, o_proj_;
  Child<RMSNorm> q_norm_, k_norm_;
  Child<Nn::RotaryEmbedding> rotary_;
};

class Mlp : public Module {
 public:
  explicit Mlp(const Config& config) {
    const bool bias = config.mlp_bias;
    gate_proj_ = modules.insert<Linear>("gate_proj", config.width, config.mlp_width, bias);
    up_proj_ = modules.insert<Linear>("up_proj", config.width, config.mlp_width, bias);
    down_proj_ = modules.insert<Linear>("down_proj", config.mlp_width, config.width, bias);
  }

  Tensor forward(const Tensor& x) { return down_proj_(silu(gate_proj_(x)) * up_proj_(x)); }

 private:
  Child<Linear> gate_proj_, up_proj_, down_proj_;
};

class Layer : public Module {
 public:
  Layer(const Config& config, std::int64_t layer) {
    const double epsilon = config.norm_epsilon;
    attention_norm_ = modules.insert<RMSNorm>("input_layernorm", config.width, epsilon);
    attention_ = modules.insert<SelfAttention>("self_attn", config, layer);
    mlp_norm_ = modules.insert<RMSNorm>("post_attention_layernorm", config.width, epsilon);
    mlp_ = modules.insert<Mlp>("mlp", config);
  }

  Tensor forward(Tensor x, Step& step) {
    x += attention_(attention_norm_(x), step);
    return x + mlp_(mlp_norm_(x));
  }

 private:
  Child<RMSNorm> attention_norm_, mlp_norm_;
  Child<SelfAttention> attention_;
  Child<Mlp> mlp_;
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

/// Only the checkpoint's keys change, so policies and hooks fit a model in any format.
void use_checkpoint_names(const Config& config, Module& parent, const std::string& prefix) {
  for (const auto& [name, child] : parent.modules) {
    const auto found = config.checkpoint_names.find(prefix + name);
    if (found != config.checkpoint_names.end()) child->checkpoint_prefix = found->second;
    use_checkpoint_names(config, *child, prefix + name + ".");
  }
}

class Model : public Module {
 public:
  Model() {
    name = LLAMA_GRAPH;
    checkpoint_prefix = "model";
    const Config config = read_model(name);
    Weight table{config.embedding_key, {config.vocabulary, config.width}};
    Weight head{config.head_key, table.shape};
    if (config.tied_embeddings) {
      table.alternatives = {head.name};
      head = table;
    }
    embed_tokens_ = modules.insert<Nn::Embedding>("embed_tokens", table);
    layers_ = modules.insert<Nn::List<Layer>>("layers");
    for (std::int64_t layer = 0; layer < config.layers; ++layer) layers_->append(config, layer);
    norm_ = modules.insert<RMSNorm>("norm", config.width, config.norm_epsilon);
    lm_head_ = modules.insert<Linear>("lm_head", head);
    use_checkpoint_names(config, *this, "");

    const auto context = std::min<std::int64_t>(LLAMA_CONTEXT, config.max_positions);
    cache_ = CachedAttention::cache_type(config.layers, config.kv_heads, context, config.head_size,
                                         cache_dtype(name));
    Sizes sizes{
        Mln::bit_width(*cache_.dtype) / 8, static_cast<std::uint32_t>(context),
        static_cast<std::uint32_t>(config.vocabulary),
        Syn::Build::has_kernels(name + ".layers") && Syn::Build::has_kernels(name + ".lm_head")};
    for (const std::int64_t extent : cache_.shape) sizes.cache_bytes *= extent;
    Syn::Build::asset(name + "/sizes", std::as_bytes(std::span(&sizes, 1)));
  }

  [[nodiscard]] std::vector<std::vector<Tensor>> specializations() const override {
    const auto integers = [] { return Tensor({Tensor::Dynamic}, DType::Int32); };
    return {{integers(), Tensor({}, DType::Int32), cache_, integers()}};
  }

  [[nodiscard]] std::vector<std::pair<std::size_t, std::size_t>> aliases() const override {
    return {{1, 2}};
  }

  std::vector<Tensor> graph(std::span<const Tensor> inputs) override {
    Step step{inputs[1], inputs[2]};
    const Tensor x = layers_(embed_tokens_(inputs[0]), step);
    return {lm_head_(norm_(operations.insert<Functional::Gather>(x, inputs[3], 0))), step.cache};
  }

 private:
  Child<Nn::Embedding> embed_tokens_;
  Child<Nn::List<Layer>> layers_;
  Child<RMSNorm> norm_;
  Child<Linear> lm_head_;
  Tensor cache_;
};

}  // namespace
}  // namespace Llama

PUBLISH(llama, Llama::Model{});
