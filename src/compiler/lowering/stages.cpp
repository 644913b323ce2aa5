#include "compiler/lowering/stages.hpp"

#include <algorithm>
#include <map>

namespace Mln::Compiler {
namespace {

using Sdk::Operation;
using Sdk::Tensor;
using Value = std::pair<const Operation*, std::size_t>;

Value value_of(const Tensor& x) {
  return {x.def.get(), x.result};
}

class Cutter {
 public:
  Cutter(const Trace& whole, const Placement& placement)
      : whole_(whole), next_number_(whole.inputs.size() + whole.results.size()) {
    for (std::size_t i = 0; i < whole.inputs.size(); ++i) numbers_[value_of(whole.inputs[i])] = i;
    for (const Operation* operation : whole.operations) {
      if (!is_source(*operation)) place(*operation, placement.device_of(operation->path()));
    }
    if (stages_.empty()) stages_.push_back({placement.parts().front()});
  }

  std::vector<Stage> finish() && {
    for (std::size_t i = 0; i < whole_.results.size(); ++i) {
      const Tensor& x = whole_.results[i];
      const std::size_t stage = is_source(*x.def) ? stages_.size() - 1 : stage_of_.at(x.def.get());
      take(stage, x);
      give(stage, x, whole_.inputs.size() + i);
    }
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
      for (const Operation* operation : stages_[stage].trace.operations) {
        for (const Tensor& x : operation->operands()) take(stage, x);
      }
    }
    for (Stage& stage : stages_) stage.trace.aliases = caches_of(stage.trace);
    return std::move(stages_);
  }

 private:
  void place(const Operation& operation, const std::string& device) {
    std::size_t stage = 0;
    for (const Tensor& x : operation.operands()) {
      if (!is_source(*x.def)) stage = std::max(stage, stage_of_.at(x.def.get()));
    }
    while (stage < stages_.size() && stages_[stage].device != device) ++stage;
    if (stage == stages_.size()) stages_.push_back({device});
    stages_[stage].trace.operations.push_back(&operation);
    stage_of_[&operation] = stage;
  }

  /// Makes `x` an input of `stage`, unless that computes it or has it already. Each stage loads its
  /// own constants.
  void take(std::size_t stage, const Tensor& x) {
    const auto maker = stage_of_.find(x.def.get());
    if (maker == stage_of_.end() ? x.def->kind() != "Input" : maker->second == stage) return;
    if (!numbers_.contains(value_of(x))) give(maker->second, x, next_number_++);
    const std::size_t number = numbers_.at(value_of(x));
    if (std::ranges::count(stages_[stage].inputs, number) != 0) return;
    stages_[stage].trace.inputs.push_back(x);
    stages_[stage].inputs.push_back(number);
  }

  void give(std::size_t stage, const Tensor& x, std::size_t number) {
    stages_[stage].trace.results.push_back(x);
    stages_[stage].results.push_back(number);
    numbers_.try_emplace(value_of(x), number);
  }

  static std::vector<Trace::Alias> caches_of(const Trace& stage) {
    std::vector<Trace::Alias> caches;
    for (std::size_t result = 0; result < stage.results.size(); ++result) {
      for (const Tensor* x = &stage.results[result]; (x = cache_before(*x)) != nullptr;) {
        const auto input = std::ranges::find(stage.inputs, value_of(*x), value_of);
        if (input == stage.inputs.end()) continue;
        caches.push_back({result, static_cast<std::size_t>(input - stage.inputs.begin()), true});
        break;
      }
    }
    return caches;
  }

  const Trace& whole_;
  std::vector<Stage> stages_;
  std::map<const Operation*, std::size_t> stage_of_;
  std::map<Value, std::size_t> numbers_;
  std::size_t next_number_;
};

}  // namespace

std::vector<Stage> cut_into_stages(const Trace& trace, const Placement& placement) {
  return Cutter(trace, placement).finish();
}

}  // namespace Mln::Compiler
