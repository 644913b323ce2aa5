#include "synps/steps/pack.hpp"

#include <utility>

#include "cases/encoding.hpp"
#include "synps/cases/case_files.hpp"
#include "synps/hooks.hpp"
#include "synps/steps/backends.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using Mln::Package::Payload;

/// Fills a Builder, and lists in a Step all that goes into it.
class Packer {
 public:
  Packer(const Manifest& root, Step& step) : builder_(root.name, root.version), step_(step) {
    note({root.name, root.version});
  }

  void add(const BuiltGraph& built) {
    Mln::Package::Graph graph = built.graph;
    for (std::size_t i = 0; i < graph.modules.size(); ++i) {
      note({graph.modules[i].device});
      graph.modules[i].bytecode = payload(built.bytecode[i]);
    }
    for (const auto& [source, target] : graph.links) note({source, target});
    graph.weights = payload(built.weights);
    step_.inputs.insert(step_.inputs.end(), built.descriptions.begin(), built.descriptions.end());
    graphs_.push_back(graph);
    builder_.add_graph(std::move(graph));
  }

  void add(const BuiltModule& module) {
    if (module.target->facet->domain == Domain::Orchestration) {
      Mln::Package::Wasm wasm{module.target->id(), payload(module.code)};
      if (!module.precompiled.empty()) wasm.precompiled = payload(module.precompiled);
      builder_.add_wasm(std::move(wasm));
      return;
    }
    primitives_.insert(module.exports.primitives.begin(), module.exports.primitives.end());
    builder_.add_provider(library(*module.target, module.code, module.bundled));
  }

  void add(const BuiltDriver& driver) {
    builder_.add_driver(library(*driver.target, driver.code, driver.bundled));
  }

  void add(const Asset& asset) {
    note({asset.name});
    builder_.add_asset(asset.name, payload(asset.file));
  }

  void add(const Entrypoints& entrypoints) {
    for (const Mln::Package::Entrypoint& entrypoint : entrypoints.all) {
      note({entrypoint.name, entrypoint.module, entrypoint.symbol});
      builder_.add_entrypoint(entrypoint);
    }
    note({entrypoints.default_name});
    builder_.set_default_entrypoint(entrypoints.default_name);
  }

  void add(const Mln::Package::Hook& hook) {
    note({hook.route, hook.module});
    builder_.add_hook(hook);
  }

  void add(const std::vector<Mln::Cases::TestCase>& cases) {
    const std::vector<std::uint8_t> bytes = Mln::Cases::encode_cases(cases);
    note({hash_text({reinterpret_cast<const char*>(bytes.data()), bytes.size()})});
    builder_.set_cases(Payload::copy(bytes));
  }

  void require_platform(const std::string& platform) {
    note({platform});
    builder_.set_requirements({.platform = platform});
  }

  void check_host_primitives() const {
    for (const auto& graph : graphs_) Mln::check_host_primitives(graph, primitives_);
  }

  void write(const fs::path& artifact) const { builder_.write(artifact); }

 private:
  void note(std::initializer_list<std::string> words) {
    step_.recipe.insert(step_.recipe.end(), words);
  }
  Payload payload(const fs::path& file) { return Payload::file(step_.inputs.emplace_back(file)); }
  Mln::Package::Provider library(const Target& target, const fs::path& code, const Paths& bundled) {
    Mln::Package::Provider packed{target.id(), payload(code)};
    for (const fs::path& file : bundled) packed.bundled.push_back({file.filename(), payload(file)});
    return packed;
  }

  Mln::Package::Builder builder_;
  Step& step_;
  std::vector<Mln::Package::Graph> graphs_;
  std::map<std::string, std::string> primitives_;
};

/// `request` is where the manifest asks for them.
std::vector<Mln::Cases::TestCase> cases_to_pack(const Manifest& root, const Place& request) {
  std::vector<Mln::Cases::TestCase> cases;
  for (WrittenCase& written : read_cases(root.test_folder, root.folder)) {
    if (written.is_packed) cases.push_back(std::move(written.test));
  }
  if (cases.empty()) {
    const fs::path folder = root.test_folder.lexically_relative(root.folder);
    request.fail(diagnostic(kNoCases, message("to pack in `{}`", folder)),
                 "write one there, or remove this line");
  }
  return cases;
}

/// A killed build leaves one behind, which can be as large as the model.
void remove_partial_artifacts(const fs::path& folder) {
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".partial") fs::remove(entry);
  }
}

}  // namespace

fs::path pack(Context& context, const Products& products, const Entrypoints& entrypoints) {
  if (!context.plan.is_cross_build()) check_drivers(context.project, products);
  const Manifest& root = context.project.root().manifest;
  fs::path artifact = context.build_folder() / (root.name + ".mln");
  Step step{context.step_folder("pack"), {}, {context.installation.synps}, {artifact}};
  Packer packer(root, step);
  for (const BuiltGraph& graph : products.graphs) packer.add(graph);
  for (const BuiltModule& module : products.modules) packer.add(module);
  for (const BuiltDriver& driver : products.drivers) packer.add(driver);
  for (const Asset& asset : products.assets) packer.add(asset);
  packer.add(entrypoints);
  for (const auto& hook : route_hooks(context.project, products, entrypoints.all)) packer.add(hook);
  if (context.plan.is_cross_build()) packer.require_platform("linux-" + context.plan.architecture);
  const std::optional<Place> packs_tests = context.project.deployment().packs_tests;
  if (packs_tests && context.options.release) packer.add(cases_to_pack(root, *packs_tests));
  step.title = context.project.spell(artifact);
  step.action = [&] {
    const Console::Activity activity(context.console, artifact.filename());
    remove_partial_artifacts(context.build_folder());
    if (!context.plan.is_cross_build()) packer.check_host_primitives();
    packer.write(artifact);
    return Paths{};
  };
  context.cache.run(step);
  return artifact;
}

}  // namespace Synps
