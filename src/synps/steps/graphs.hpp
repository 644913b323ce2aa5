#pragma once

#include <functional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "synps/products.hpp"
#include "synps/steps/code.hpp"

namespace Synps {

/// Lowers the graphs of the plugins among `binaries` and of the ONNX models, then compiles each and
/// encodes its weights. Fills in `products.graphs`, and adds the assets that graphs make.
void schedule_graphs(Context& context, const std::vector<Binary>& binaries,
                     const Deployment& deployment, Scheduler::TaskId fetched, Products& products);

/// Gets the graph plugins, and the result of `lower_graphs`.
using OnLowered = std::function<void(const std::vector<const Binary*>&, const nlohmann::json&)>;

/// The first step of that, which gives `products` the graphs' signatures and assets. It then calls
/// `use`, unless there is no plugin and no ONNX model.
void schedule_lowering(Context& context, const std::vector<Binary>& binaries,
                       const Deployment& deployment, Scheduler::TaskId fetched, Products& products,
                       const OnLowered& use);

/// What IREE gets for one of the "modules" of a lowered graph.
[[nodiscard]] std::vector<std::string> iree_flags(const Context& context,
                                                  const nlohmann::json& module);

}  // namespace Synps
