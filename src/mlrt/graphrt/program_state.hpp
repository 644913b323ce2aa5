#pragma once

#include <mlrt/graphrt.hpp>

#include "mlrt/graphrt/hal/shared_resources.hpp"
#include "mlrt/graphrt/vm/module.hpp"

namespace M {

struct Program::State {
  State(Buffer bytes, std::shared_ptr<Device> device, ProgramOptions options);

  /// The export that the compiler adds to set up the globals.
  static constexpr std::string_view kInitializer = "__init";

  const Buffer bytecode;
  const GraphRT::Module module;
  GraphRT::SharedResources resources;
};

}  // namespace M
