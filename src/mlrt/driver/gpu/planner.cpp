#include "mlrt/driver/gpu/planner.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "mlrt/driver/command_checks.hpp"

namespace M::Gpu {
namespace {

/// A GPU cannot be stopped within a batch, so this is the grain of cancellation: some layers of a
/// model. The device also starts on the first while the host records the second.
constexpr std::size_t kBatchSteps = 128;
/// As for a graph's temporaries: a prompt's large scratch memory goes early in the answer.
constexpr std::uint32_t kMaxOversizedPlans = 16;
constexpr std::uint64_t kNeverOversizedBytes = 1 << 20;
/// Primitives load four words at a time.
constexpr std::uint64_t kPrimitiveAlignment = 16;
constexpr std::uint64_t kWordBytes = sizeof(std::uint32_t);

[[noreturn]] void raise_kernel_failed(const GpuExecutable::Function& function, const char* reason) {
  Mln::raise(Mln::diagnostic(DriverErrors::kKernelFailed, function.info.name, reason)
                 .with_location(Mln::message("dispatch `{}`", function.info.name)));
}

}  // namespace

Region Planner::Loan::take(std::uint64_t size) {
  const Region taken = region.part(used, size);
  used += Mln::round_up(size, kBufferAlignment);
  needed = std::max(needed, used);
  return taken;
}

bool Planner::Loan::fits(Context& context) {
  const bool is_oversized = region.length > std::max(kNeverOversizedBytes, 4 * needed);
  oversized_plans = is_oversized ? oversized_plans + 1 : 0;
  if (needed <= region.length && oversized_plans <= kMaxOversizedPlans) return true;
  // The old one goes first, so as not to add to the peak.
  buffer = {};
  region = {};
  buffer = context.allocate(needed + needed / 8, kind);
  region = *context.locate(buffer);
  return false;
}

void Planner::plan(const GpuCommandBuffer& commands, std::span<const BufferRange> table,
                   bool is_timed) {
  lower(commands, table, is_timed);
  const bool has_scratch = scratch_.fits(context_);
  const bool has_host_memory = host_memory_.fits(context_);
  if (!has_scratch || !has_host_memory) lower(commands, table, is_timed);
}

void Planner::check_statuses() const {
  for (const auto& [offset, function] : statuses_) {
    std::uint32_t status = 0;
    std::memcpy(&status, &host_memory_.buffer.bytes()[offset], sizeof status);
    if (status != 0) raise_kernel_failed(*function, function->primitive->failure);
  }
}

void Planner::lower(const GpuCommandBuffer& commands, std::span<const BufferRange> table,
                    bool is_timed) {
  batch_count_ = shape_ = 0;
  dispatches_.clear();
  statuses_.clear();
  for (Loan* loan : {&scratch_, &host_memory_}) loan->used = loan->needed = 0;
  begin_batch();

  for (const Command& command : commands.commands()) {
    const bool is_barrier = command.kind == Command::Kind::Barrier;
    if (!is_barrier && batches().back().steps.size() >= kBatchSteps) begin_batch();
    commands.resolve(command, table, operands_);
    const auto words = commands.words_of(command);
    switch (command.kind) {
      case Command::Kind::Dispatch:
        add_dispatch(command, words, is_timed);
        break;
      case Command::Kind::Fill:
        add_fill(operands_[0], words[0] | std::uint64_t{words[1]} << 32);
        break;
      case Command::Kind::Copy:
        if (operands_[0].length != operands_[1].length) {
          refuse_command("a copy's source and target differ in length");
        }
        if (operands_[0] == operands_[1]) break;
        if (operands_[0].overlaps(operands_[1])) {
          refuse_command("a copy's source and target overlap");
        }
        add_copy(operands_[0], operands_[1]);
        break;
      case Command::Kind::Update:
        add_copy(literal(words.data(), operands_[0].length), operands_[0]);
        break;
      case Command::Kind::Barrier:
        add_barrier();
        scratch_.used = 0;
        break;
    }
  }
  if (batches().back().steps.empty()) --batch_count_;
}

void Planner::add_dispatch(const Command& command, std::span<const std::uint32_t> constants,
                           bool is_timed) {
  const auto stamp = [&] {
    if (!is_timed) return;
    // Nothing runs beside it, so that the time is all its own.
    add_barrier();
    add({Step::Kind::Timestamp});
  };
  const GpuExecutable::Function& function = command.executable->table()[command.function];
  std::array<std::uint32_t, 3> workgroups = command.workgroups;
  stamp();
  if (function.primitive != nullptr) {
    workgroups = add_primitive(function, constants);
  } else {
    add_launch(*function.kernel, workgroups, constants);
  }
  stamp();
  if (is_timed)
    dispatches_.push_back({command.executable, command.function, workgroups, command.tag});
}

std::array<std::uint32_t, 3> Planner::add_primitive(const GpuExecutable::Function& function,
                                                    std::span<const std::uint32_t> constants) {
  const GpuPlan plan = function.primitive->plan(constants);
  if (plan.error != nullptr) raise_kernel_failed(function, plan.error);
  if (plan.part) {
    const auto [binding, offset, length] = *plan.part;
    if (!Mln::in_bounds(offset, length, operands_[binding].length)) {
      raise_kernel_failed(function, "a tensor is smaller than its sizes say");
    }
    operands_[binding] = operands_[binding].part(offset, length);
  }

  // IREE may pass a part of a tensor, such as one that a concatenation is made of.
  const std::uint64_t alignment =
      std::max(kPrimitiveAlignment, context_.backend().capabilities().binding_alignment);
  std::vector<std::pair<Region, Region>> moved;
  for (Region& operand : operands_) {
    if (operand.offset % alignment == 0 || operand.length == 0) continue;
    const auto& [original, aligned] = moved.emplace_back(operand, scratch_.take(operand.length));
    add_copy(original, aligned);
    operand = aligned;
  }
  if (!moved.empty()) add_barrier();
  const std::array<std::uint32_t, 3> workgroups = add_launches(function, plan, constants);
  for (const auto& [original, aligned] : moved) {
    add_barrier();
    add_copy(aligned, original);
  }
  if (!moved.empty()) add_barrier();
  return workgroups;
}

std::array<std::uint32_t, 3> Planner::add_launches(const GpuExecutable::Function& function,
                                                   const GpuPlan& plan,
                                                   std::span<const std::uint32_t> constants) {
  const GpuPrimitive& primitive = *function.primitive;
  const bool multiplies = plan.product && context_.backend().multiplies();

  const Region scratch =
      scratch_.take(multiplies ? plan.product->scratch_bytes : plan.scratch_bytes);
  Region status;
  if (primitive.failure != nullptr) {
    constexpr std::uint32_t kClear = 0;
    statuses_.push_back({host_memory_.used, &function});
    status = literal(&kClear, sizeof kClear);
  }
  operands_.insert(operands_.end(), {scratch, status});
  const auto launch = [&](const GpuLaunch& one) {
    add_launch(context_.primitive_kernels().get(primitive, one.kernel), one.workgroups, constants);
  };

  if (!multiplies) {
    for (std::uint32_t index = 0; index < plan.launch_count; ++index) {
      if (index != 0) add_barrier();
      launch(plan.launches[index]);
    }
    return plan.launches[0].workgroups;
  }
  const DenseProduct& product = *plan.product;
  launch(product.unpack);
  add_barrier();
  add({Step::Kind::Product},
      std::array{operands_[0], scratch, operands_[primitive.binding_count - 1]},
      std::array{product.rows, product.outputs, product.inputs});
  if (product.finish) {
    add_barrier();
    launch(*product.finish);
  }
  return product.unpack.workgroups;
}

void Planner::add_launch(const Kernel& kernel, std::array<std::uint32_t, 3> workgroups,
                         std::span<const std::uint32_t> constants) {
  const Backend& backend = context_.backend();
  const Capabilities& limits = backend.capabilities();
  if (!std::ranges::equal(workgroups, limits.max_workgroups, std::less_equal{})) {
    const auto text = [](const auto& grid) {
      return Mln::message("{} by {} by {}", grid[0], grid[1], grid[2]);
    };
    backend.raise_past_limit(Mln::message("a grid of {} workgroups", text(workgroups)),
                             text(limits.max_workgroups));
  }
  if (kernel.binds_constants) {
    operands_.push_back(literal(constants.data(), constants.size_bytes()));
    constants = {};
  }
  for (Region& region : operands_) {
    // Vulkan cannot bind an empty range.
    if (region.length == 0) region = host_memory_.take(kBufferAlignment);
    if (region.length > limits.max_binding_bytes) {
      backend.raise_past_limit(Mln::message("an operand of {} bytes", region.length),
                               Mln::message("{} bytes", limits.max_binding_bytes));
    }
    if ((region.offset & (limits.binding_alignment - 1)) != 0) {
      refuse_command(Mln::message("an operand of a dispatch is not aligned to {} bytes",
                                  limits.binding_alignment));
    }
  }
  add({Step::Kind::Launch, &kernel, workgroups}, operands_, constants);
}

void Planner::add_fill(const Region& target, std::uint64_t pattern) {
  const auto copy_pattern = [&](std::uint64_t start, std::uint64_t size) {
    if (size == 0) return;
    const std::uint64_t bytes = std::rotr(pattern, 8 * (start % sizeof pattern));
    add_copy(literal(&bytes, size), target.part(start, size));
  };
  if (pattern != std::rotr(pattern, 32)) {
    // Devices repeat only words, so each copy doubles what is there.
    copy_pattern(0, std::min(target.length, sizeof pattern));
    for (std::uint64_t done = sizeof pattern; done < target.length; done *= 2) {
      const std::uint64_t size = std::min(done, target.length - done);
      add_barrier();
      add_copy(target.part(0, size), target.part(done, size));
    }
    return;
  }
  const std::uint64_t head = std::min(target.length, -target.offset % kWordBytes);
  const std::uint64_t body = (target.length - head) / kWordBytes * kWordBytes;
  copy_pattern(0, head);
  if (body != 0) {
    add({Step::Kind::Fill}, std::array{target.part(head, body)},
        std::array{static_cast<std::uint32_t>(pattern >> (8 * head))});
  }
  copy_pattern(head + body, target.length - head - body);
}

void Planner::add_copy(const Region& source, const Region& target) {
  if (target.length != 0) add({Step::Kind::Copy}, std::array{source, target});
}

void Planner::add_barrier() {
  const std::vector<Step>& steps = batches().back().steps;
  if (!steps.empty() && steps.back().kind != Step::Kind::Barrier) add({Step::Kind::Barrier});
}

void Planner::add(const Step& step, std::span<const Region> regions,
                  std::span<const std::uint32_t> constants) {
  // A collision costs only a recording.
  shape_ =
      shape_ * 31 + reinterpret_cast<std::uintptr_t>(step.kernel) + std::uint8_t(step.kind) + 1;
  batches_[batch_count_ - 1].add(step, regions, constants);
}

void Planner::begin_batch() {
  if (batch_count_ == batches_.size()) batches_.emplace_back();
  batches_[batch_count_++].clear();
}

Region Planner::literal(const void* bytes, std::size_t size) {
  const std::uint64_t offset = host_memory_.used;
  if (offset + size <= host_memory_.buffer.size()) {
    host_memory_.buffer.write(offset, {static_cast<const std::uint8_t*>(bytes), size});
  }
  return host_memory_.take(size);
}

}  // namespace M::Gpu
