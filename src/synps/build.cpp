#include "synps/build.hpp"

#include <chrono>

#include "base/size_text.hpp"
#include "synps/assets.hpp"
#include "synps/entrypoints.hpp"
#include "synps/steps/code.hpp"
#include "synps/steps/context.hpp"
#include "synps/steps/fetch.hpp"
#include "synps/steps/graphs.hpp"
#include "synps/steps/modules.hpp"
#include "synps/steps/pack.hpp"

namespace Synps {

namespace fs = std::filesystem;

fs::path build(const fs::path& manifest, const BuildOptions& options,
               const Installation& installation, Console& console) {
  const auto start = std::chrono::steady_clock::now();
  const Project project(manifest, installation, {options.offline, options.locked}, console);
  const Plan plan(project);

  const ProjectGuard guard(project.folder(), console);
  Context context{installation, project, plan, options, console};
  Deployment deployment = project.deployment();
  const Scheduler::TaskId fetched = schedule_fetch(context, plan.targets, deployment);
  const std::vector<Binary> binaries = schedule_code(context);
  Products products;
  schedule_graphs(context, binaries, deployment, fetched, products);
  schedule_modules(context, binaries, products);
  context.scheduler.run(options.jobs);

  products.assets = collect_assets(project, deployment, plan.targets, products);
  fs::path artifact = pack(context, products, public_entrypoints(project, *plan.entry, products));
  context.cache.save();
  const auto tenths = (std::chrono::steady_clock::now() - start) / std::chrono::milliseconds(100);
  console.status("Finished",
                 message("{} ({}) in {}.{}s: {} steps executed, {} cached", project.spell(artifact),
                         Mln::size_text(fs::file_size(artifact)), tenths / 10, tenths % 10,
                         context.cache.executed(), context.cache.cached()));
  return artifact;
}

void clean(const fs::path& manifest, Console& console) {
  // Another tool's project has a `build/` too.
  if (manifest.filename() != kManifestName) {
    static_cast<void>(
        read_manifest(read_toml(manifest, manifest.filename()), manifest.parent_path()));
  }
  const ProjectGuard guard(manifest.parent_path(), console);
  // A link stays, and its target may hold more than this project's files.
  const bool is_link = fs::is_symlink(manifest.parent_path() / "build");
  const std::string folder = is_link ? "build/steps" : "build";
  if (fs::remove_all(manifest.parent_path() / folder) > 0) console.status("Removed", folder + "/");
}

}  // namespace Synps
