#include "synps/worker.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <iterator>

#include <syn/compiler_api.h>
#include <nlohmann/json.hpp>

#include "base/atomic_file.hpp"
#include "base/file_descriptor.hpp"
#include "base/json.hpp"
#include "runtime/driver/library.hpp"
#include "runtime/wasm/prepare.hpp"
#include "synps/errors.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Mln::Package::Payload;

void send_event(const char* event, void* channel) {
  ::dprintf(static_cast<const Mln::FileDescriptor*>(channel)->get(), "%s\n", event);
}

template <typename Function>
Function* find_function(void* library, const fs::path& path, const char* name) {
  void* function = ::dlsym(library, name);
  if (function == nullptr) Mln::raise(kCompilerSymbol, path, name);
  return reinterpret_cast<Function*>(function);
}

int run_compiler(const fs::path& path, const std::string& request, Mln::FileDescriptor& channel) {
  // It stays loaded until the process ends.
  void* library = ::dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) Mln::raise(kCompilerLoad, ::dlerror());
  const std::uint32_t version = find_function<decltype(mln_compiler_abi_version)>(
      library, path, "mln_compiler_abi_version")();
  if (version != MLN_COMPILER_ABI_VERSION) {
    Mln::raise(kCompilerAbi, path, version, MLN_COMPILER_ABI_VERSION);
  }
  auto* run = find_function<decltype(mln_compiler_run)>(library, path, "mln_compiler_run");
  return run(request.c_str(), send_event, &channel) == 0 ? 0 : 1;
}

void precompile(const Json& module) {
  const Payload code = Mln::precompile_wasm({module.at("name"), Payload::file(module.at("code"))});
  Mln::AtomicFile file(module.at("precompiled"));
  file.write(0, code.bytes());
  file.commit();
}

Mln::Package::Provider read_library(const Json& module) {
  Mln::Package::Provider library{module.at("name"), Payload::file(module.at("code"))};
  for (const Json& bundled : module.at("bundled")) {
    const fs::path path = bundled.get<std::string>();
    library.bundled.push_back({path.filename(), Payload::file(path)});
  }
  return library;
}

void write_result(const Json& request, const Json& result) {
  Mln::write_file(request.at("output").get<std::string>() + "/result.json",
                  result.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void identify(const Json& request) {
  const Mln::DriverLibrary driver(read_library(request.at("driver")));
  write_result(request, {{"device", driver.device()}, {"asset", driver.asset()}});
}

void list_exports(const Json& request) {
  Json result = Json::object();
  const auto record = [&](const std::string& name, const Mln::Exports& exports) {
    result[name] = {{"object_name", exports.object_name},
                    {"methods", exports.methods},
                    {"primitives", exports.primitives}};
  };
  std::vector<Mln::Package::Provider> providers;
  for (const Json& module : request.at("providers")) {
    Mln::Package::Provider provider = read_library(module);
    record(provider.name, Mln::provider_exports(provider));
    providers.push_back(std::move(provider));
  }
  for (const Json& module : request.at("wasm")) {
    Mln::Package::Wasm wasm{module.at("name"), Payload::file(module.at("code"))};
    if (module.contains("precompiled")) wasm.precompiled = Payload::file(module["precompiled"]);
    record(wasm.name, Mln::wasm_exports(wasm, request.at("check_imports") ? &providers : nullptr));
  }
  write_result(request, result);
}

}  // namespace

int run_worker(const Installation& installation) {
  // What package code prints must not be taken for an event.
  Mln::FileDescriptor channel(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  try {
    const std::string text(std::istreambuf_iterator<char>(std::cin), {});
    const Json request = Mln::parse_json(text, "the request");
    if (request.at("command") == "precompile") {
      precompile(request.at("wasm"));
    } else if (request.at("command") == "exports") {
      list_exports(request);
    } else if (request.at("command") == "identify") {
      identify(request);
    } else {
      return run_compiler(installation.compiler_library, text, channel);
    }
    return 0;
  } catch (const Diagnostic& failure) {
    const Json event{{"event", "diagnostic"},        {"severity", "error"},
                     {"domain", failure.domain()},   {"code", failure.number()},
                     {"message", failure.message()}, {"location", failure.location()},
                     {"help", failure.help()}};
    send_event(event.dump(-1, ' ', false, Json::error_handler_t::replace).c_str(), &channel);
    return 1;
  }
}

}  // namespace Synps
