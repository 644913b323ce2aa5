#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "mlrt/graphrt/vm/object.hpp"

namespace M::GraphRT {

/// Stands for a step of the Schedule.
struct Ticket final : Object {
  static constexpr std::string_view kType = "ticket";
  Ticket() : Object(kType) {}

  bool is_done = false;
  /// Once it is done: where on the timeline the work that it submitted ends.
  std::uint64_t point = 0;
};

/// Some work, as what must happen for it to have ended: the steps are done, and then the context's
/// timeline reaches `point`. Without host primitives there are no steps.
struct Milestone {
  std::uint64_t point = 0;
  std::vector<Ref<Ticket>> steps;

  /// `other` may be null.
  void join(const Milestone* other) {
    if (other == nullptr) return;
    point = std::max(point, other->point);
    if (!other->steps.empty()) [[unlikely]] {
      add_steps(other->steps);
    }
  }
  void add_steps(const std::vector<Ref<Ticket>>& others);

  /// Whether `point` is all that is left.
  [[nodiscard]] bool settle() {
    for (; !steps.empty() && steps.back()->is_done; steps.pop_back()) {
      point = std::max(point, steps.back()->point);
    }
    return steps.empty();
  }
};

}  // namespace M::GraphRT
