#include "synps/steps/tool_arguments.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

// The CMakeLists.txt of src/sdk/guest and of src/sdk/provider give the reasons for these flags.

Words compile_flags(const Target& target, Language language) {
  const Domain domain = target.facet->domain;
  if (domain == Domain::Orchestration) {
    return {"-fno-exceptions", "-msimd128", "-mbulk-memory", "-mnontrapping-fptoint"};
  }
  const bool is_shared_library = target.is_library && !target.facet->is_archive();
  if (domain == Domain::Graph || is_shared_library) return {"-fPIC"};
  // A failure in <mln/c/sdk.h> unwinds through the caller.
  if (language == Language::C) return {"-fPIC", "-fvisibility=hidden", "-fexceptions"};
  return {"-fPIC", "-fvisibility=hidden", "-fvisibility-inlines-hidden"};
}

Words link_flags(Domain domain, bool release) {
  if (domain == Domain::Graph) return {"-shared", "-Wl,-z,defs"};
  if (domain == Domain::Orchestration) {
    return {"-fno-exceptions", "-mexec-model=reactor", "-Wl,--stack-first",
            "-Wl,-z,stack-size=1048576", "-Wl,--strip-debug"};
  }
  Words flags{"-shared", "-Wl,-z,defs", "-Wl,-Bsymbolic"};
  if (release) flags.emplace_back("-Wl,--strip-debug");
  return flags;
}

Words optimization_flags(Domain domain, bool release) {
  // A graph plugin runs once, for far less time than optimizing it would take.
  if (domain == Domain::Graph) return {"-O0"};
  if (release) return {"-O2", "-DNDEBUG"};
  return domain == Domain::Orchestration ? Words{"-O1"} : Words{"-O1", "-g1"};
}

/// They keep this machine's folders out of `__FILE__` and the debugging information.
Words location_flags(const Context& context, const Target& target) {
  const Project& project = context.project;
  Words flags{target.toolchain.is_clang ? "-ffile-compilation-dir=."
                                        : message("-fdebug-prefix-map={}=.", project.folder())};
  const auto hide = [&](const fs::path& folder, const std::string& name) {
    const std::string spelled = project.spell(folder);
    // The option ends the folder at its first `=`.
    if (spelled.find('=') != std::string::npos) return;
    flags.push_back(message("-ffile-prefix-map={}/={}/", spelled, name));
  };
  hide(context.installation.sdk, "sdk");
  for (const Package* package : target.packages) {
    if (package != &project.root()) hide(package->manifest.folder, package->manifest.name);
  }
  return flags;
}

}  // namespace

Words compile_arguments(const Context& context, const Target& target, const fs::path& source,
                        const fs::path& object, const fs::path& depfile) {
  const Project& project = context.project;
  const Language language = target.sources.at(source);
  Words command{target.toolchain.compiler};
  append(command, language == Language::C ? Words{"-xc"} : Words{"-xc++", "-std=c++23"});
  append(command, compile_flags(target, language));
  append(command, optimization_flags(target.facet->domain, context.options.release));
  append(command, location_flags(context, target));
  if (language == Language::C) command.emplace_back("-std=c17");
  for (const std::string& flag : target.toolchain.flags) {
    // A C++ facet may have C files, and the other way round through `extends`.
    const bool is_for_cpp = flag.find("++") != std::string::npos;
    if (flag.starts_with("-std=") && is_for_cpp != (language == Language::Cpp)) continue;
    command.push_back(flag);
  }
  for (const auto& folder : target.settings.includes) {
    append(command, {"-I", project.spell(folder.value)});
  }
  append(command, {"-isystem", project.spell(context.installation.sdk / "include")});
  for (const std::string& definition : target.settings.defines) {
    command.push_back("-D" + definition);
  }
  append(command, {"-MD", "-MT", "object", "-MF", project.spell(depfile), "-c",
                   project.spell(source), "-o", project.spell(object)});
  return command;
}

Words link_arguments(const Context& context, const Target& target, const Paths& objects,
                     const Linkage& linkage, const fs::path& output, const fs::path& depfile) {
  const Project& project = context.project;
  const Toolchain& toolchain = target.toolchain;
  const Domain domain = target.facet->domain;
  const bool is_wasm = domain == Domain::Orchestration;
  Words command{toolchain.linker};
  append(command, link_flags(domain, context.options.release));
  append(command, toolchain.link_flags);
  append(command, toolchain.flags);
  if (target.is_library) command.push_back("-Wl,-soname," + target.output_name());
  for (const fs::path& object : objects) command.push_back(project.spell(object));
  // GNU ld reads each archive once, unless they are a group.
  if (!is_wasm) command.emplace_back("-Wl,--start-group");
  for (const fs::path& archive : linkage.archives) command.push_back(project.spell(archive));
  if (!is_wasm) command.emplace_back("-Wl,--end-group");
  for (const fs::path& folder : linkage.directories) {
    append(command, {"-L", project.spell(folder)});
    // A plugin is loaded where it was linked.
    if (domain == Domain::Graph) {
      append(command, {"-Xlinker", "-rpath", "-Xlinker", project.spell(folder)});
    }
  }
  for (const std::string& library : linkage.libraries) command.push_back("-l" + library);
  // The SDK is C++, whatever the facet is.
  if (toolchain.linker.filename().native().find("++") == std::string::npos) {
    append(command, is_wasm ? Words{"-lc++", "-lc++abi"} : Words{"-lstdc++", "-lm"});
  }
  if (!depfile.empty()) {
    append(command, {"-Xlinker", "--dependency-file=" + project.spell(depfile)});
  }
  append(command, {"-o", project.spell(output)});
  return command;
}

Words archive_arguments(const Context& context, const Target& target, const Paths& objects,
                        const fs::path& output) {
  const fs::path& archiver = target.toolchain.archiver;
  // `q` keeps members of one name. The Wasm linker needs no index, and GNU ar cannot make it one.
  Words command{archiver.empty() ? find_program("ar").value_or("ar") : archiver,
                target.facet->domain == Domain::Orchestration ? "qcSD" : "qcsD",
                context.project.spell(output)};
  for (const fs::path& object : objects) command.push_back(context.project.spell(object));
  return command;
}

Paths candidates_of(const Linkage& linkage) {
  Paths files = linkage.archives;
  for (const fs::path& folder : linkage.directories) {
    for (const std::string& name : linkage.libraries) {
      if (name.starts_with(':')) {
        files.push_back(folder / name.substr(1));
      } else {
        files.push_back(folder / ("lib" + name + ".so"));
        files.push_back(folder / ("lib" + name + ".a"));
      }
    }
  }
  return files;
}

}  // namespace Synps
