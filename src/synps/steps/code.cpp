#include "synps/steps/code.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <sstream>

#include "base/mapped_file.hpp"
#include "synps/steps/cargo.hpp"
#include "synps/steps/compile_commands.hpp"
#include "synps/steps/lower.hpp"
#include "synps/steps/tools.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using Tasks = std::vector<Scheduler::TaskId>;

template <typename T>
void add_new(std::vector<T>& list, const std::vector<T>& more) {
  for (const T& item : more) {
    if (std::ranges::find(list, item) == list.end()) list.push_back(item);
  }
}

Rank rank_of(const Target& target) {
  if (target.facet->domain == Domain::Graph) return Rank::Graph;
  return target.facet->domain == Domain::Orchestration ? Rank::Orchestration : Rank::Native;
}

fs::path require_in_sdk(fs::path file) {
  if (fs::exists(file)) return file;
  Mln::raise(diagnostic(kToolchainUnavailable, file)
                 .with_help("build or install all of PLeX, and check MLN_ROOT if it is set"));
}

/// Asking the toolchain takes longer than a whole build with nothing to do, so the answer is kept,
/// as a link.
fs::path find_system_library(Context& context, const Target& target, const Placed<fs::path>& name,
                             const fs::path& folder) {
  const Toolchain& toolchain = target.toolchain;
  Step step{.folder = folder / ("bundle-" + name.value.native()),
            .recipe = toolchain.flags,
            .inputs = {toolchain.linker},
            .title = name.value};
  fs::path link = step.folder / name.value;
  step.action = [&] {
    const auto found = toolchain.find_library(name.value, context.project.folder());
    if (!found) {
      name.place.fail(diagnostic(kAbsentPath, name.value),
                      message("install the library for {}, or give its path, or add to "
                              "`library_directories`",
                              toolchain.architecture));
    }
    fs::create_symlink(*found, link);
    return Paths{};
  };
  context.cache.run(step);
  return link;
}

/// Adds the tasks of each target once.
class CodeScheduler {
 public:
  explicit CodeScheduler(Context& context) : context_(context) {
    for (const auto* list : {&context.plan.targets, &context.plan.libraries}) {
      for (const Target& target : *list) targets_[target.facet] = &target;
    }
  }

  const Binary& binary_of(const Target& target) { return schedule(target).binary; }
  [[nodiscard]] const std::vector<Compilation>& compilations() const { return compilations_; }

 private:
  struct Scheduled {
    Binary binary;
    Linkage linkage;  ///< An archive leaves its own to whoever links it.
  };

  /// Debug and release builds share graph plugins, and keep everything else apart.
  [[nodiscard]] fs::path folder_of(const Target& target, const std::string& name) const {
    if (target.facet->domain == Domain::Graph) return context_.step_folder("plugins") / name;
    return context_.step_folder(context_.options.release ? "release" : "debug") / name;
  }

  const Scheduled& schedule(const Target& target) {
    if (const auto known = done_.find(&target); known != done_.end()) return known->second;
    const fs::path folder = folder_of(target, target.id());
    Scheduled own{{&target, folder / "link" / target.output_name()}};
    own.linkage.libraries = target.settings.libraries;
    for (const auto& directory : target.settings.library_directories) {
      own.linkage.directories.push_back(directory.value);
    }
    Tasks needs;
    Tasks generators;
    for (const auto& facet : target.uses) {
      const Scheduled& used = schedule(*targets_.at(facet.value));
      take_from(used, own);
      needs.push_back(used.binary.linked);
      // A crate's build script may write headers.
      if (used.binary.target->toolchain.language == Language::Rust) generators = needs;
    }
    add_bundle(folder, own);
    own.binary.libraries = candidates_of(own.linkage);
    add_new(own.binary.libraries, own.binary.bundled);

    if (target.toolchain.language == Language::Rust) {
      own.binary.linked = context_.schedule(rank_of(target), needs, [&context = context_, own] {
        build_crate(context, *own.binary.target, own.linkage, own.binary.file);
      });
      return done_[&target] = own;
    }
    if (!target.is_library) own.linkage.archives.push_back(sdk_library(target, needs));
    const Paths objects = schedule_objects(std::make_shared<Target>(target), target.title(), folder,
                                           generators, needs);
    own.binary.linked =
        context_.schedule(rank_of(target), needs, [&context = context_, &target, objects, own] {
          if (target.facet->is_archive()) {
            archive(context, target, target.title(), objects, own.binary.file);
          } else {
            link(context, target, objects, own.linkage, own.binary.file);
          }
        });
    return done_[&target] = own;
  }

  static void take_from(const Scheduled& used, Scheduled& own) {
    add_new(own.linkage.directories, {used.binary.file.parent_path()});
    if (!own.binary.target->links(*used.binary.target)) return;
    add_new(own.binary.bundled, used.binary.bundled);
    if (!used.binary.target->facet->is_archive()) {
      return add_new(own.binary.bundled, {used.binary.file});
    }
    add_new(own.linkage.archives, {used.binary.file});
    add_new(own.linkage.archives, used.linkage.archives);
    add_new(own.linkage.directories, used.linkage.directories);
    add_new(own.linkage.libraries, used.linkage.libraries);
  }

  void add_bundle(const fs::path& folder, Scheduled& own) {
    const Target& target = *own.binary.target;
    Paths& bundled = own.binary.bundled;
    for (const Placed<fs::path>& name : target.settings.bundle) {
      const auto has_name = [&](const fs::path& file) { return file.filename() == name.value; };
      if (std::ranges::any_of(bundled, has_name)) continue;
      fs::path file = name.value;
      for (const auto& directory : target.settings.library_directories) {
        if (file.is_relative() && fs::exists(directory.value / file)) file = directory.value / file;
      }
      if (file.is_relative()) file = find_system_library(context_, target, name, folder);
      add_new(bundled, {file});
    }
  }

  /// Compiles the sources of `target` once `after` are done, and adds those tasks to `tasks`.
  Paths schedule_objects(const std::shared_ptr<const Target>& target, const std::string& title,
                         const fs::path& folder, Tasks after, Tasks& tasks) {
    const auto add = [&](const Compilation& compilation) {
      return context_.schedule(rank_of(*target), after,
                               [&context = context_, target, title, compilation] {
                                 compile(context, *target, title, compilation);
                               });
    };
    const std::optional<Compilation> prelude = plan_prelude(context_, *target, folder);
    if (prelude) after = {add(*prelude)};
    Paths objects;
    for (const auto& [source, language] : target->sources) {
      Compilation& compilation =
          compilations_.emplace_back(plan_compilation(context_, *target, source, folder));
      if (prelude && language == Language::Cpp) compilation.prelude = prelude->object;
      objects.push_back(compilation.object);
      tasks.push_back(add(compilation));
    }
    return objects;
  }

  /// The SDK's library for `target`. If that must be built, adds its task to `needs`.
  fs::path sdk_library(const Target& target, Tasks& needs) {
    const Installation& installation = context_.installation;
    const Domain domain = target.facet->domain;
    if (domain == Domain::Graph) return require_in_sdk(installation.libraries / "libmln_sdk.so");
    const bool is_wasm = domain == Domain::Orchestration;
    if (target.toolchain.suits_prebuilt_sdk) {
      return require_in_sdk(installation.sdk / (is_wasm ? "lib/wasm32-wasi/libmln_sdk_guest.a"
                                                        : "lib/libmln_sdk_provider.a"));
    }
    std::string identity = target.toolchain.compiler;
    for (const std::string& flag : target.toolchain.flags) identity += '\0' + flag;
    const fs::path folder = folder_of(target, "sdk-" + hash_text(identity).substr(0, 8));
    fs::path output = folder / "link/libmln_sdk.a";
    if (!sdk_tasks_.contains(output)) {
      sdk_tasks_[output] = schedule_sdk(target, is_wasm ? "guest" : "provider", output);
    }
    needs.push_back(sdk_tasks_.at(output));
    return output;
  }

  /// Builds the SDK's library `part` from its sources, with the toolchain of `user`.
  Scheduler::TaskId schedule_sdk(const Target& user, const std::string& part,
                                 const fs::path& output) {
    const fs::path root = context_.installation.sdk / "src";
    const auto sdk = std::make_shared<Target>(
        Target{.package = user.package, .facet = user.facet, .toolchain = user.toolchain});
    sdk->settings.includes.push_back({root, user.facet->place});
    // The facet's choice of warnings is for its own code.
    sdk->toolchain.flags.emplace_back("-w");
    const Mln::MappedFile list(require_in_sdk(context_.installation.sdk / (part + ".sources")));
    std::istringstream lines{std::string(list.text())};
    for (std::string name; std::getline(lines, name);) sdk->sources[root / name] = Language::Cpp;

    const std::string title = "the SDK for " + user.toolchain.architecture;
    Tasks compiled;
    const Paths objects =
        schedule_objects(sdk, title, output.parent_path().parent_path(), {}, compiled);
    return context_.schedule(rank_of(user), compiled, [=, &context = context_] {
      archive(context, *sdk, title, objects, output);
    });
  }

  Context& context_;
  std::map<const Facet*, const Target*> targets_;
  std::map<const Target*, Scheduled> done_;
  std::map<fs::path, Scheduler::TaskId> sdk_tasks_;
  std::vector<Compilation> compilations_;
};

}  // namespace

std::vector<Binary> schedule_code(Context& context) {
  CodeScheduler scheduler(context);
  std::vector<Binary> binaries;
  binaries.reserve(context.plan.targets.size());
  for (const Target& target : context.plan.targets) {
    if (!is_prebuilt(target, context.installation)) binaries.push_back(scheduler.binary_of(target));
  }
  for (const Target& library : context.plan.libraries) scheduler.binary_of(library);
  write_compile_commands(context, scheduler.compilations());
  return binaries;
}

std::vector<Binary> schedule_plugins(Context& context) {
  CodeScheduler scheduler(context);
  std::vector<Binary> binaries;
  for (const Target& target : context.plan.targets) {
    if (target.facet->domain != Domain::Graph || is_prebuilt(target, context.installation)) {
      continue;
    }
    binaries.push_back(scheduler.binary_of(target));
  }
  return binaries;
}

}  // namespace Synps
