#include <mln/sdk/functional.hpp>
#include <mln/sdk/math.hpp>
#include <syn/package.hpp>

using namespace Mln::Sdk;
using Functional::HostPrimitive;
using Mln::DType;

/// A graph of one vector of any length.
struct OfVector : Module {
  explicit OfVector(const char* graph_name) { name = graph_name; }
  [[nodiscard]] std::vector<std::vector<Tensor>> specializations() const override {
    return {{Tensor({Tensor::Dynamic}, DType::Float32)}};
  }
  Tensor call(const char* primitive, const Tensor& x) {
    return operations.insert<HostPrimitive>(primitive, std::vector{x}, std::vector{x});
  }
  Tensor total(const Tensor& x) { return operations.insert<Functional::ReduceSum>(x, Shape{0}); }
};

/// Written one branch after the other, with work before and after each primitive. They run once by
/// themselves, and then as the body of a Loop.
struct Branches : OfVector {
  Branches() : OfVector("branches") {}
  std::vector<Tensor> graph(std::span<const Tensor> x) override {
    return {operations.insert<Functional::Loop>(
        joined(x[0]), 1,
        [&](Operations&, const Tensor&, const Tensor& value) { return joined(value); })};
  }

  Tensor joined(const Tensor& x) {
    const Tensor doubled = x * 2;
    const Tensor left = total(call("cpp.meet_later", doubled));
    // This update must not reach what `meet_later` has yet to read.
    const Tensor patched = operations.insert<Functional::DynamicUpdateSlice>(
        doubled, operations.insert<Functional::Literal>(std::vector{100.0}, Shape{1}),
        std::vector{
            operations.insert<Functional::Literal>(std::vector{0.0}, Shape{}, DType::Int32)});
    const Tensor middle = total(call("cpp.meet", patched));
    return left + middle + call("cpp.meet", x * x);
  }
};

/// The first element says how a primitive is to fail.
struct Trouble : OfVector {
  Trouble() : OfVector("trouble") {}
  std::vector<Tensor> graph(std::span<const Tensor> x) override {
    const Tensor same = call("c.later", call("c.now", call("cpp.later", call("cpp.now", x[0]))));
    return {same + 1};
  }
};

struct Kinds : OfVector {
  Kinds() : OfVector("kinds") {}
  std::vector<Tensor> graph(std::span<const Tensor> x) override {
    std::vector<Tensor> inputs{x[0], total(x[0])};
    for (const DType dtype :
         {DType::Float16, DType::UInt8, DType::Int8, DType::UInt32, DType::Int64, DType::Bool}) {
      inputs.push_back(operations.insert<Functional::Convert>(x[0], dtype));
    }
    const std::vector like{Tensor({128}, DType::UInt8), inputs.back()};
    const auto described = operations.insert_many<HostPrimitive>("cpp.describe", inputs, like);

    const Tensor seven = operations.insert<HostPrimitive>("cpp.seven", std::vector<Tensor>{},
                                                          std::vector{Tensor(Shape{})});
    const Tensor looped = operations.insert<Functional::Loop>(
        x[0], 3, [&](Operations& body, const Tensor& index, const Tensor& value) {
          return body.insert<HostPrimitive>("cpp.step", std::vector{value, index, seven},
                                            std::vector{value});
        });
    return {described[0], operations.insert<Functional::Convert>(described[1], DType::Float32),
            looped};
  }
};

PUBLISH(branches, Branches{});
PUBLISH(trouble, Trouble{});
PUBLISH(kinds, Kinds{});
