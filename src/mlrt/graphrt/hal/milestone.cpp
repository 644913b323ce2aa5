#include "mlrt/graphrt/hal/milestone.hpp"

namespace M::GraphRT {

void Milestone::add_steps(const std::vector<Ref<Ticket>>& others) {
  for (const Ref<Ticket>& step : others) {
    if (step->is_done) {
      point = std::max(point, step->point);
    } else if (std::ranges::count(steps, step.get(), &Ref<Ticket>::get) == 0) {
      steps.push_back(step);
    }
  }
}

}  // namespace M::GraphRT
