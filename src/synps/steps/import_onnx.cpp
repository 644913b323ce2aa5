#include "synps/steps/import_onnx.hpp"

#include <nlohmann/json.hpp>

#include "synps/files.hpp"
#include "synps/steps/request.hpp"

namespace Synps {

namespace fs = std::filesystem;

fs::path import_folder(const Context& context, const std::string& graph) {
  return context.step_folder("onnx") / folder_name(graph);
}

void import_onnx(Context& context, const std::string& graph, const Source& model) {
  const Installation& installation = context.installation;
  const fs::path script = fs::weakly_canonical(installation.onnx_script);
  // -I: nothing in the user's folder or environment replaces a module. -B: the installation
  // is not written to.
  WorkerStep step{.folder = import_folder(context, graph),
                  .verb = "Importing",
                  .subject = model.text,
                  .purpose = "imports " + model.text,
                  .inputs = {model.path, installation.iree_library()},
                  .program = {installation.python, "-I", "-B", script}};
  for (const fs::path& file : files_below(script.parent_path())) {
    if (file.extension() == ".py") step.inputs.push_back(file);
  }
  run_in_worker(context, step, {{"model", context.project.spell(model.path)}},
                {{"place", model.place.excerpt()}});
}

}  // namespace Synps
