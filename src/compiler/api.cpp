// The commands of <syn/compiler_api.h>: JSON in, JSON out.

#include <syn/compiler_api.h>

#include <mln/error.hpp>
#include <nlohmann/json.hpp>

#include "base/atomic_file.hpp"
#include "base/json.hpp"
#include "compiler/iree.hpp"
#include "compiler/lower_command.hpp"
#include "compiler/weights/encoder.hpp"

namespace Mln::Compiler {
namespace {

using nlohmann::json;

constexpr Error kFailed{2000, "the Compiler failed: {}"};

class Events {
 public:
  Events(mln_compiler_event_fn callback, void* user_data)
      : callback_(callback), user_data_(user_data) {}

  void progress(std::size_t done, std::size_t total) const {
    send({{"event", "progress"}, {"done", done}, {"total", total}});
  }

  void report(const Diagnostic& report) const {
    send({{"event", "diagnostic"},
          {"severity", report.severity() == Severity::Error ? "error" : "warning"},
          {"domain", report.domain()},
          {"code", report.number()},
          {"message", report.message()},
          {"location", report.location()},
          {"help", report.help()}});
  }

 private:
  void send(const json& event) const {
    callback_(event.dump(-1, ' ', false, json::error_handler_t::replace).c_str(), user_data_);
  }

  mln_compiler_event_fn callback_;
  void* user_data_;
};

json compile(const json& request, const std::string& output) {
  run_iree({request.at("iree_compile"), request.at("graph"), request.at("mlir"),
            request.at("flags"), request.at("cpu"), output + "/module.vmfb",
            output + "/reproducer.txt"});
  return json::object();
}

json encode(const json& request, const std::string& output, const Events& events) {
  const EncodingPlan plan = read_encoding_plan(request.at("parameters"));
  const EncodedWeights encoded =
      encode_weights(plan, request.at("checkpoints"), output + "/weights.bin",
                     {request.at("jobs"), request.at("memory_bytes"),
                      [&](std::size_t done, std::size_t total) { events.progress(done, total); }});
  json parameters = json::array();
  for (const auto& [index, suffix, offset, bytes] : encoded.parameters) {
    const StoredWeight& weight = plan.weights[index];
    parameters.push_back({{"name", weight.name(suffix)},
                          {"weight", index},
                          {"codec", weight.codec_name()},
                          {"storage", weight.layout()},
                          {"offset", offset},
                          {"bytes", bytes}});
  }
  return {{"parameters", parameters}, {"inputs", encoded.inputs}};
}

void run(const json& request, Events& events) {
  const ScopedDiagnosticHandler forward_warnings(
      [](const Diagnostic& warning, void* sink) {
        static_cast<Events*>(sink)->report(warning);
        return DiagnosticAction::Ignore;
      },
      &events);
  const std::string command = request.at("command");
  const std::string output = request.at("output");
  json result;
  if (command == "lower") {
    result = lower_command(request, output);
  } else if (command == "compile") {
    result = compile(request, output);
  } else if (command == "encode") {
    result = encode(request, output, events);
  } else {
    raise(kFailed, message("it has no command `{}`", command));
  }
  write_file(output + "/result.json", result.dump(1));
}

}  // namespace
}  // namespace Mln::Compiler

uint32_t mln_compiler_abi_version() {
  return MLN_COMPILER_ABI_VERSION;
}

int32_t mln_compiler_run(const char* request, mln_compiler_event_fn on_event, void* user_data) {
  using namespace Mln;
  Compiler::Events events(on_event, user_data);
  try {
    Compiler::run(parse_json(request, "the request"), events);
    return 0;
  } catch (const Diagnostic& failure) {
    events.report(failure);
  } catch (const std::exception& failure) {
    events.report(diagnostic(Compiler::kFailed, failure.what()));
  } catch (...) {
    events.report(diagnostic(Compiler::kFailed, "a graph package threw an unknown exception"));
  }
  return 1;
}
