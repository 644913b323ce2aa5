#include <numeric>

#include "compiler/lowering/structure.hpp"
#include "compiler/lowering/weights.hpp"
#include "compiler/mlir/arithmetic.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;

std::int64_t static_elements(const std::vector<std::int64_t>& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent == Sdk::Tensor::Dynamic ? 1 : extent;
  return count;
}

TensorValue gather_in_loops(FunctionState& function, const Sdk::Functional::Gather& operation,
                            const TensorValue& indices) {
  Block& block = function.block();
  const TensorValue table = function.tensor(operation.operands()[0]);
  const auto axis = static_cast<std::size_t>(operation.axis);
  const Ssa entries = table.type.extents[axis].index(block);
  function.check(operation, block.compare("ne", entries, block.integer(0)), "the table is empty");
  const Ssa last = block.apply("arith.subi", {entries, block.integer(1)});

  TensorType result = table.type;
  const std::vector<Extent>& picked = indices.type.extents;
  result.extents.insert(result.extents.erase(result.extents.begin() + operation.axis),
                        picked.begin(), picked.end());
  return loop_nest(
      block, {{indices, loop_range(picked.size(), axis)}}, result,
      [&](Block& body, const std::vector<Ssa>& elements) {
        std::vector<Ssa> place;
        for (std::size_t i = 0; i < table.type.extents.size(); ++i) {
          const std::size_t loop = i < axis ? i : i + picked.size() - 1;
          place.push_back(i == axis ? clamped_index(body, elements[0], indices.type.dtype, last)
                                    : body.emit("index", "linalg.index {} : index", loop));
        }
        return body.emit(elements[1].type, "tensor.extract {}[{}] : {}", table.ssa, names(place),
                         table.type);
      });
}

}  // namespace

void lower(FunctionState& function, const Sdk::Functional::Reshape& operation) {
  Block& block = function.block();
  const TensorValue x = function.tensor(operation.operands()[0]);
  // Static factors cancel first, so that an extent which the reshape keeps stays the same value.
  const std::int64_t before = static_elements(x.type.shape());
  const std::int64_t after = static_elements(operation.shape);
  const std::int64_t common = std::max<std::int64_t>(1, std::gcd(before, after));
  const std::vector<Ssa> dynamic = x.type.dynamic_extents();
  const Extent given =
      product(block, Sdk::joined<Extent>({dynamic.begin(), dynamic.end()}, {before / common}));
  const std::int64_t divisor = after / common;

  Extent open = 1;
  if (!Sdk::is_static(operation.shape)) {
    open = divisor == 1 ? given.index(block)
                        : block.apply("arith.divui", {given.index(block), block.integer(divisor)});
  }
  function.check_equal(operation, given, product(block, std::vector<Extent>{open, divisor}),
                       message("the elements do not fill {}", operation.shape));
  std::vector<Extent> extents;
  extents.reserve(operation.shape.size());
  for (const std::int64_t size : operation.shape) {
    extents.push_back(size == Sdk::Tensor::Dynamic ? open : size);
  }
  function.define(operation, reshape(block, x, extents));
}

void lower(FunctionState& function, const Sdk::Functional::Gather& operation) {
  if (lower_on_kernel(function, operation)) return;
  const TensorValue indices = function.tensor(operation.operands()[1]);
  function.define(operation, gather_in_loops(function, operation, indices));
}

void lower(FunctionState& function, const Sdk::Functional::DynamicSlice& operation) {
  Block& block = function.block();
  const TensorValue x = function.tensor(operation.operands()[0]);
  std::vector<std::string> starts;
  for (std::size_t axis = 0; axis < operation.sizes.size(); ++axis) {
    if (x.type.extents[axis].size == operation.sizes[axis]) {
      starts.emplace_back("0");
      continue;
    }
    const Ssa extent = x.type.extents[axis].index(block);
    const Ssa size = block.integer(operation.sizes[axis]);
    function.check(operation, block.compare("uge", extent, size),
                   message("a block of {} does not fit", operation.sizes));
    const Ssa start = function.integer(operation.operands()[axis + 1]);
    const Ssa last = block.apply("arith.subi", {extent, size});
    starts.push_back(clamped_index(block, start, DType::Int32, last).name);
  }
  const TensorType result{{operation.sizes.begin(), operation.sizes.end()}, x.type.dtype};
  const Ssa slice =
      block.emit(result.string(), "tensor.extract_slice {}[{}] {} [{}] : {} to {}", x.ssa,
                 list(starts, std::identity()), operation.sizes,
                 list(starts, [](const std::string&) { return "1"; }), x.type, result);
  function.define(operation, {slice, result});
}

void lower(FunctionState& function, const Sdk::Functional::GetDimensionSize& operation) {
  Block& block = function.block();
  const Sdk::Tensor& x = operation.operands()[0];
  const Extent extent = x.shape[operation.axis] == Sdk::Tensor::Dynamic
                            ? function.tensor(x).type.extents[operation.axis]
                            : x.shape[operation.axis];
  function.define_integer(operation, block.cast("arith.index_cast", extent.index(block), "i32"));
}

}  // namespace Mln::Compiler
