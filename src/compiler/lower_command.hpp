#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

namespace Mln::Compiler {

/// The command "lower" of <syn/compiler_api.h>. Writes its files into the folder `output`.
[[nodiscard]] nlohmann::json lower_command(const nlohmann::json& request,
                                           const std::string& output);

}  // namespace Mln::Compiler
