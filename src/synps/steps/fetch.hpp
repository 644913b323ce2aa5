#pragma once

#include "synps/steps/context.hpp"
#include "synps/target.hpp"

namespace Synps {

/// Gives each `hf://` source of `deployment` its path in the Hugging Face cache. That is one
/// step, so a project stays with the revisions that it first got, and needs no network, until its
/// sources change or it is cleaned.
Scheduler::TaskId schedule_fetch(Context& context, const std::vector<Target>& targets,
                                 Deployment& deployment);

}  // namespace Synps
