#include <utility>

#include <mln/package.hpp>

#include "artifact/layout.hpp"
#include "artifact/metadata.hpp"
#include "artifact/validate.hpp"

namespace Mln::Package {
namespace {

void write_sections(const std::string& path, const std::vector<StoredSection>& sections) {
  Layout layout;
  for (const auto& [type, name, payload] : sections) {
    const bool is_optional = type == SectionType::PrecompiledWasm || type == SectionType::Cases;
    layout.table.push_back(
        {.type = type, .flags = is_optional ? kOptionalSection : 0, .size = payload.size()});
  }
  layout = packed(std::move(layout));
  AtomicFile file(path);
  for (std::size_t i = 0; i < sections.size(); ++i) {
    layout.table[i].hash = write_section(file, layout.table[i].offset, sections[i].payload);
  }
  layout.header.hash = table_hash(layout.header, layout.table);
  write_layout(file, layout);
  file.commit();
}

}  // namespace

Builder::Builder(std::string name, std::string version)
    : contents_{.name = std::move(name), .version = std::move(version)} {}

void Builder::add_graph(Graph graph) {
  contents_.graphs.push_back(std::move(graph));
}

void Builder::add_wasm(Wasm wasm) {
  contents_.wasm.push_back(std::move(wasm));
}

void Builder::add_provider(Provider provider) {
  contents_.providers.push_back(std::move(provider));
}

void Builder::add_driver(Provider driver) {
  contents_.drivers.push_back(std::move(driver));
}

void Builder::add_asset(std::string name, Payload contents) {
  contents_.assets.push_back({std::move(name), std::move(contents)});
}

void Builder::add_entrypoint(Entrypoint entrypoint) {
  contents_.entrypoints.push_back(std::move(entrypoint));
}

void Builder::add_hook(Hook hook) {
  contents_.hooks.push_back(std::move(hook));
}

void Builder::set_cases(Payload cases) {
  contents_.cases = std::move(cases);
}

void Builder::set_default_entrypoint(std::string name) {
  contents_.default_entrypoint = std::move(name);
}

void Builder::set_requirements(Requirements requirements) {
  requirements_ = std::move(requirements);
}

void Builder::write(const std::string& path) const {
  Contents contents = contents_;
  if (requirements_) {
    contents.requirements = *requirements_;
  } else if (!contents.graphs.empty() || !contents.providers.empty() || !contents.drivers.empty()) {
    contents.requirements.platform = host_platform();
  }
  if (!contents.drivers.empty() && contents.requirements.driver_abi == 0) {
    contents.requirements.driver_abi = kDriverAbi;
  }
  validate(contents);

  std::vector<StoredSection> sections{{.type = SectionType::Metadata}};
  const std::string metadata = write_metadata(contents, sections);
  sections.front().payload = Payload::copy(metadata);
  write_sections(path, sections);
}

}  // namespace Mln::Package
