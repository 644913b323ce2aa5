#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "faults/host/client.hpp"

namespace Faults {

/// It checks its own answers, and can be repeated after it has failed.
struct Step {
  const char* name;
  std::function<void(Client&)> run;
};

/// The life of a host of `app.mln`. If the working directory has an `unsigned.mln`, that must not
/// load.
[[nodiscard]] std::vector<Step> steps();

/// Ends the process with the status 1, and needs no memory for that.
[[noreturn]] void fail_test(std::string_view what, std::string_view detail);

}  // namespace Faults
