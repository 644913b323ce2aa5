#include "synps/steps/compile_commands.hpp"

#include <nlohmann/json.hpp>

#include "base/atomic_file.hpp"
#include "base/mapped_file.hpp"

namespace Synps {

void write_compile_commands(const Context& context, std::span<const Compilation> compilations) {
  using Json = nlohmann::json;
  Json entries = Json::array();
  for (const Compilation& compilation : compilations) {
    entries.push_back({{"directory", context.project.folder().native()},
                       {"file", compilation.source.native()},
                       {"output", compilation.object.native()},
                       {"arguments", compilation.command}});
  }
  const std::string text = entries.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
  const std::filesystem::path file = context.build_folder() / "compile_commands.json";
  if (std::filesystem::exists(file) && Mln::MappedFile(file).text() == text) return;
  std::filesystem::create_directories(context.build_folder());
  Mln::write_file(file, text);
}

}  // namespace Synps
