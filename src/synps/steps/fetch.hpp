#pragma once

#include "synps/steps/context.hpp"
#include "synps/target.hpp"

namespace Synps {

/// Gives each `hf://` source of `deployment` its path in the Hugging Face cache, at the commit in
/// the lock.
Scheduler::TaskId schedule_fetch(Context& context, const std::vector<Target>& targets,
                                 Deployment& deployment);

}  // namespace Synps
