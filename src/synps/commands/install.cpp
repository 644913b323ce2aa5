// `install` and `update`.

#include "synps/commands/commands.hpp"
#include "synps/project.hpp"
#include "synps/resolve/settle.hpp"

namespace Synps {
namespace {

std::string counted(std::size_t count, std::string_view noun) {
  return message("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void install(const Arguments& arguments, const Installation& installation, Console& console,
             bool refresh) {
  const ResolveOptions options{arguments.has(kOfflineOption), arguments.has(kLockedOption),
                               refresh};
  const Resolution resolution =
      resolve(find_manifest(arguments.text(kProjectOption)), installation, options, console);
  const Lock lock = settle_lock(resolution, installation, options, console);
  std::string contents = counted(lock.packages.size(), "package");
  if (!lock.models.empty()) contents += " and " + counted(lock.models.size(), "model");
  console.status(lock == resolution.lock ? "Unchanged" : "Locked",
                 message("{} in {}", contents, resolution.lock_file.filename()));
}

void run_install(const Arguments& arguments, const Installation& installation, Console& console) {
  install(arguments, installation, console, false);
}

void run_update(const Arguments& arguments, const Installation& installation, Console& console) {
  install(arguments, installation, console, true);
}

}  // namespace

Command install_command() {
  return {"install",
          "Resolve the dependencies and models, and write synps.lock",
          {kProjectOption, kLockedOption, kOfflineOption},
          run_install};
}

Command update_command() {
  return {"update",
          "Move synps.lock to the newest revisions",
          {kProjectOption, kOfflineOption},
          run_update};
}

}  // namespace Synps
