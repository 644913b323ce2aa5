#include "compiler/mlir/routine.hpp"

namespace Mln::Compiler::Mlir {
namespace {

/// Every device can launch this many workgroups. With more tasks, each takes several.
constexpr std::int64_t kMostWorkgroups = 65535;

std::string vector_type(std::int64_t lanes, const std::string& element) {
  return message("vector<{}x{}>", lanes, element);
}

}  // namespace

Routine::Routine(PrimitiveCalls& primitives)
    : primitives_(&primitives), call_{.rows = 1, .tiling = {1, 1}} {
  // The rows of the call, which here are its workgroups.
  scalars_.push_back(block_.argument("i64"));
}

Index Routine::pass(const Extent& extent) {
  if (!extent.is_dynamic()) return extent.size;
  call_.scalars.push_back(extent);
  scalars_.push_back(block_.argument("i64"));
  return {block_, block_.cast("arith.index_cast", scalars_.back(), "index")};
}

Array Routine::bind(const TensorType& type, std::vector<Ssa>& bindings) {
  Array array{{}, type.dtype, {}};
  Index size = 1;
  for (const Extent& extent : type.extents) size = size * array.extents.emplace_back(pass(extent));
  bindings.push_back(block_.argument("!stream.binding"));
  // IREE packs several tensors into one buffer, and passes each one's offset.
  const std::string memory =
      message("memref<?x{}, strided<[1], offset: ?>>", element_type(type.dtype));
  // For SPIR-V, that type is wrong where the offset is a constant 0. This 0 is not known to be one.
  const Ssa start = is_on_gpu() ? block_.emit("index", "stream.dispatch.workgroup.id[1] : index")
                                : block_.integer(0);
  array.memory = block_.emit(memory, "stream.binding.subspan {}[{}] : !stream.binding -> {}{{{}}}",
                             bindings.back(), start, memory, size.value(block_));
  return array;
}

Array Routine::read(const TensorValue& x) {
  call_.inputs.push_back(x);
  return bind(x.type, inputs_);
}

Array Routine::create(const TensorType& type) {
  call_.output = type;
  return bind(type, results_);
}

Array Routine::update(const TensorValue& x) {
  call_.in_place = x;
  return bind(x.type, results_);
}

void Routine::distinguish(std::int64_t serial) {
  call_.scalars.emplace_back(serial);
  scalars_.push_back(block_.argument("i64"));
}

TensorValue Routine::run(Block& caller, const Index& tasks,
                         const std::function<void(const Index&)>& task) {
  const Ssa count = pass(tasks.extent()).value(block_);
  const std::int64_t threads = is_on_gpu() ? kRoutineThreads : 1;
  const auto index = [&](const char* operation) {
    return Index(block_, block_.emit("index", operation));
  };
  const Index thread = is_on_gpu() ? index("gpu.thread_id x") : 0;
  const Ssa first =
      (index("stream.dispatch.workgroup.id[0] : index") * threads + thread).value(block_);
  const Ssa step = (index("stream.dispatch.workgroup.count[0] : index") * threads).value(block_);
  const Ssa number = block_.argument("index");
  write(message("scf.for {} = {} to {} step {} {{", number, first, count, step));
  task({block_, number});
  write("}");

  std::vector<Ssa> parameters = scalars_;
  parameters.insert(parameters.end(), inputs_.begin(), inputs_.end());
  parameters.insert(parameters.end(), results_.begin(), results_.end());
  call_.name = primitives_->define(parameters, text_);
  call_.rows = min((max(tasks, 1) + (threads - 1)) / threads, kMostWorkgroups).extent();
  return primitives_->emit(caller, call_).front();
}

void Routine::loop(const Index& count, const std::function<void(const Index&)>& body) {
  const std::vector bounds{block_.integer(0), count.value(block_), block_.integer(1)};
  const Ssa index = block_.argument("index");
  write(message("scf.for {} = {} to {} step {} {{", index, bounds[0], bounds[1], bounds[2]));
  body({block_, index});
  write("}");
}

Ssa Routine::fold(const Index& count, const Ssa& initial,
                  const std::function<Ssa(const Index&, const Ssa&)>& step) {
  const std::vector bounds{block_.integer(0), count.value(block_), block_.integer(1)};
  const Ssa index = block_.argument("index");
  const Ssa so_far = block_.argument(initial.type);
  Ssa result = block_.argument(initial.type);
  write(message("{} = scf.for {} = {} to {} step {} iter_args({} = {}) -> ({}) {{", result, index,
                bounds[0], bounds[1], bounds[2], so_far, initial, initial.type));
  write(message("scf.yield {} : {} }}", step({block_, index}, so_far), initial.type));
  return result;
}

void Routine::when(const Ssa& condition, const std::function<void()>& body) {
  write(message("scf.if {} {{", condition));
  body();
  write("}");
}

Ssa Routine::address(const Array& array, const Indices& place) {
  Index flat = 0;
  for (std::size_t axis = 0; axis < place.size(); ++axis) {
    flat = flat * array.extents[axis] + place[axis];
  }
  return (array.offset + flat).value(block_);
}

Ssa Routine::load(const Array& array, const Indices& place, std::int64_t lanes) {
  const std::string element = element_type(array.dtype);
  const std::string from =
      message("{}[{}] : {}", array.memory, address(array, place), array.memory.type);
  if (lanes == 1) return block_.emit(element, "memref.load {}", from);
  const std::string type = vector_type(lanes, element);
  return block_.emit(type, "vector.load {}, {}", from, type);
}

void Routine::store(const Ssa& value, const Array& array, const Indices& place) {
  const std::string to =
      message("{}, {}[{}] : {}", value, array.memory, address(array, place), array.memory.type);
  write(value.type == element_type(array.dtype) ? message("memref.store {}", to)
                                                : message("vector.store {}, {}", to, value.type));
}

Ssa Routine::spread(const Ssa& value, std::int64_t lanes) {
  return lanes == 1 ? value
                    : block_.cast("vector.broadcast", value, vector_type(lanes, value.type));
}

void Routine::write(const std::string& line) {
  text_ += block_.text() + "  " + line + "\n";
  block_ = Block(message("r{}_", ++blocks_));
}

TensorValue writable(Block& caller, PrimitiveCalls& primitives, const TensorValue& x,
                     Extents extents) {
  constexpr std::int64_t kLanes = 16;
  // Enough work to be worth waking a thread for.
  constexpr std::int64_t kTaskElements = 1 << 15;
  const Extent count = product(caller, extents);
  const bool repeats = x.type.extents.empty();
  // With its size as a value, one routine serves every tensor of a dtype.
  const Extent any = count.index(caller);
  Routine routine(primitives);
  routine.distinguish(primitives.new_serial());
  const Array from = routine.read(repeats ? x : reshape(caller, x, {any}));
  const Array to = routine.create({{any}, x.type.dtype});

  const auto move = [&](const Index& at, std::int64_t lanes) {
    routine.store(
        repeats ? routine.spread(routine.load(from, {}), lanes) : routine.load(from, {at}, lanes),
        to, {at});
  };
  const std::int64_t each = routine.is_on_gpu() ? 1 : kTaskElements;
  const Index tasks = (Index(caller, count) + (each - 1)) / each;
  const TensorValue flat = routine.run(caller, tasks, [&](const Index& task) {
    if (routine.is_on_gpu()) return move(task, 1);
    const Index first = task * kTaskElements;
    const Index size = min(to.extents[0] - first, kTaskElements);
    const Index rest = size % kLanes;
    routine.loop(size / kLanes, [&](const Index& i) { move(first + i * kLanes, kLanes); });
    routine.loop(rest, [&](const Index& i) { move(first + size - rest + i, 1); });
  });
  return reshape(caller, flat, std::move(extents));
}

}  // namespace Mln::Compiler::Mlir
