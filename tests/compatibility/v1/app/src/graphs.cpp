// ../../reference.py has the same in NumPy.

#include <mln/sdk/functional.hpp>
#include <mln/sdk/math.hpp>
#include <mln/sdk/nn.hpp>
#include <syn/build.hpp>
#include <syn/package.hpp>

using namespace Mln::Sdk;
using namespace Mln::Sdk::Functional;
using Mln::DType;

constexpr const char* kCodecs[] = {"f32", "f16", "bf16", "q8", "q4", "int8"};

/// The three uses of a matrix that have kernels.
struct Uses : Module {
  Uses() {
    parameters.insert("matrix", Weight{"matrix", {24, 64}});
    parameters.insert("bias", Weight{"bias", {24}});
  }

  std::vector<Tensor> forward(const Tensor& x, const Tensor& residual, const Tensor& ids) {
    const Tensor matrix = parameters.at("matrix");
    return {matmul(x, transpose(matrix)),
            gelu(matmul(-x, transpose(matrix)) + parameters.at("bias")) + residual,
            take(matrix, ids, 0)};
  }
};

struct Products : Module {
  Products() {
    name = "products";
    for (const char* codec : kCodecs) modules.insert<Uses>(codec);
  }

  std::vector<std::vector<Tensor>> specializations() const override {
    return {{Tensor({3, 64}, DType::Float32), Tensor({3, 24}, DType::Float32),
             Tensor({3}, DType::Int32)}};
  }

  std::vector<Tensor> graph(std::span<const Tensor> x) override {
    std::vector<Tensor> results;
    for (const char* codec : kCodecs) {
      for (const Tensor& y : modules.forward<Uses>(codec, x[0], x[1], x[2])) results.push_back(y);
    }
    return results;
  }
};

/// What encoders of texts and of images use, and a host primitive.
struct Layers : Module {
  Child<Nn::LayerNorm> norm = modules.insert<Nn::LayerNorm>("norm", 16);
  Child<Nn::Conv2D> convolution = modules.insert<Nn::Conv2D>("convolution", 2, 5, 3);
  Child<Nn::MaxPool2D> pool = modules.insert<Nn::MaxPool2D>("pool", 2);

  Layers() { name = "layers"; }

  std::vector<std::vector<Tensor>> specializations() const override {
    return {{Tensor({5, 2, 16}, DType::Float32), Tensor({2}, DType::Float32),
             Tensor({2}, DType::Int32), Tensor({1, 2, 6, 6}, DType::Float32)}};
  }

  std::vector<Tensor> graph(std::span<const Tensor> x) override {
    const Tensor normal = norm(x[0]);
    const std::vector mask{x[1]};
    return {operations.insert<Attention>(x[0], normal, x[0], 0.25, x[1]),
            operations.insert<PackedAttention>(x[0], normal, x[0], x[2], 0.25),
            pool(relu(convolution(x[3]))),
            operations.insert<HostPrimitive>("text.negate", mask, mask)};
  }
};

/// Attends over a cache of f32, and then over one of f16. Four heads share two KV heads.
struct Decoder : Module {
  Child<Nn::Embedding> table = modules.insert<Nn::Embedding>("table", Weight{"matrix", {24, 64}});
  Child<Nn::RMSNorm> norm = modules.insert<Nn::RMSNorm>("norm", 16);
  Child<Nn::RotaryEmbedding> rotary = modules.insert<Nn::RotaryEmbedding>("rotary", 16);

  static Tensor cache(DType dtype) { return CachedAttention::cache_type(1, 2, 16, 16, dtype); }

  Decoder() {
    name = "decoder";
    std::uint32_t elements[] = {1};
    for (const std::int64_t extent : cache(DType::Float32).shape) elements[0] *= extent;
    Syn::Build::asset("cache-elements", std::as_bytes(std::span(elements)));
  }

  std::vector<std::vector<Tensor>> specializations() const override {
    return {{Tensor({Tensor::Dynamic}, DType::Int32), Tensor({}, DType::Int32),
             cache(DType::Float32), cache(DType::Float16)}};
  }
  std::vector<std::pair<std::size_t, std::size_t>> aliases() const override {
    return {{1, 2}, {2, 3}};
  }

  std::vector<Tensor> graph(std::span<const Tensor> x) override {
    const Tensor heads = norm(unflatten(table(x[0]), 1, {4, 16}));
    const Tensor queries = rotary(heads, x[1]);
    const Tensor keys = slice(queries, 1, 0, 2);
    const Tensor values = slice(heads, 1, 2, 4);
    const auto attend = [&](const Tensor& from, const Tensor& over) {
      return operations.insert_many<CachedAttention>(from, keys, values, over, x[1], 0, 0.125);
    };
    const std::vector<Tensor> wide = attend(queries, x[2]);
    const std::vector<Tensor> narrow = attend(wide[0], x[3]);
    return {narrow[0], wide[1], narrow[1]};
  }
};

PUBLISH(products, Products{});
PUBLISH(layers, Layers{});
PUBLISH(decoder, Decoder{});
