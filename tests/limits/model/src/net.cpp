// A graph that reads its model's `tokenizer.json`, and takes its tensors' ranks from `config.json`.

#include <mln/sdk/functional/source.hpp>
#include <mln/sdk/module.hpp>
#include <syn/model_settings.hpp>
#include <syn/package.hpp>

namespace {

using namespace Mln::Sdk;

class Net : public Module {
 public:
  Net() {
    name = "net";
    static_cast<void>(Syn::Build::ModelSettings(name, "tokenizer.json"));
    const Syn::Build::ModelSettings config(name, "config.json");
    input_ = Shape(config.integer("input_rank", 1, 0), 1);
    weight_ = Shape(config.integer("weight_rank", 1, 0), 1);
  }

  [[nodiscard]] std::vector<std::vector<Tensor>> specializations() const override {
    return {{Tensor(input_, Mln::DType::Float32)}};
  }

  std::vector<Tensor> graph(std::span<const Tensor> inputs) override {
    return {inputs[0], operations.insert<Functional::Const>(Weight{"w", weight_})};
  }

 private:
  Shape input_;
  Shape weight_;
};

}  // namespace

PUBLISH(net, Net{});
