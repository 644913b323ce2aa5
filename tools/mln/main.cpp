#include <cstdio>
#include <exception>

#include <CLI/CLI.hpp>

#include <mln/error.hpp>

#include "commands.hpp"
#include "help.hpp"

namespace {

constexpr int kFailed = 1;
constexpr int kUsage = 2;
constexpr std::size_t kMaxThreads = 1024;
constexpr double kMaxTimeoutSeconds = 1e9;
constexpr std::size_t kMaxCalls = 10'000'000;

constexpr Mln::Error kUnexpected{3000, "{}"};

Mln::DiagnosticAction print_warning(const Mln::Diagnostic& warning, void*) {
  std::fprintf(stderr, "%s\n", warning.what());
  return Mln::DiagnosticAction::Ignore;
}

void add_configuration(CLI::App& command, std::string& path) {
  command.add_option("--config", path, "In place of the working directory's myelin.toml")
      ->type_name("FILE")
      ->check([](const std::string& name) { return name.empty() ? "must name a file" : ""; });
}

/// Where and how an artifact runs.
void add_session_options(CLI::App& command, Mln::Tool::RunOptions& options) {
  command.add_option("--backend", options.backend, "Force a backend, such as local-sync");
  add_configuration(command, options.configuration);
  command
      .add_option("--threads", options.threads, "CPU threads; by default all that are available")
      ->check(CLI::Range(std::size_t{1}, kMaxThreads));
  command.add_option("--timeout", options.timeout_seconds, "Stop a call that takes longer")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, kMaxTimeoutSeconds).description(""));
}

/// Those of `run`, which `bench` takes too.
void add_run_options(CLI::App& command, Mln::Tool::RunOptions& options) {
  command.add_option("artifact", options.artifact, "The .mln file")->required();
  command.add_option("--entry", options.entry, "The entrypoint, if not the default one");
  // Not straight into `options.input`: CLI11 reads an empty text as an absent optional.
  CLI::Option* input = command.add_option_function<std::string>(
      "--input", [&options](const std::string& text) { options.input = text; },
      "The input, in place of standard input");
  CLI::Option* file = command.add_option("--file", options.file, "Read the input from this file")
                          ->type_name("FILE")
                          ->excludes(input);
  // One by one: into a vector, CLI11 would split a name such as `[a,b]`.
  command
      .add_option_function<std::string>(
          "--tensor", [&options](const std::string& path) { options.tensors.push_back(path); },
          "A graph's next input, as a .npy file")
      ->type_name("FILE")
      ->trigger_on_parse()
      ->excludes(input, file);
  command.add_option("--output", options.output, "Write a graph's results here, as 0.npy onward")
      ->type_name("DIR")
      ->check([](const std::string& name) { return name.empty() ? "must name a folder" : ""; })
      ->excludes(input, file);
  add_session_options(command, options);
  CLI::Option* trace =
      command.add_option("--trace", options.trace, "Write a timeline that Perfetto opens")
          ->type_name("FILE")
          ->check([](const std::string& name) {
            return name.ends_with(".mln") ? "would overwrite an artifact: name a .json file" : "";
          });
  command.add_flag("--dispatches", options.trace_dispatches, "Show each dispatch in the timeline")
      ->needs(trace);
}

void add_bench_options(CLI::App& command, Mln::Tool::BenchOptions& options) {
  command.add_option("--calls", options.calls, "How many to time; by default 3 seconds of them")
      ->check(CLI::Range(std::size_t{1}, kMaxCalls));
  command.add_flag("--reset", options.reset, "Forget the Session's states before each call");
  CLI::Option* profile =
      command.add_flag("--profile", options.profile, "Also show the costliest graph paths");
  command.add_option("--top", options.top, "How many of them; by default 20")
      ->check(CLI::Range(std::size_t{1}, kMaxCalls))
      ->needs(profile);
  command.add_flag("--json", options.as_json, "Print JSON");
}

int run_command(int argc, char** argv) {
  CLI::App app("Runs and inspects .mln applications.", "mln");
  app.require_subcommand(1);

  Mln::Tool::RunOptions options;
  CLI::App* run = app.add_subcommand("run", "Call an application, and stream what it emits");
  add_run_options(*run, options);
  run->get_option("--tensor")->needs("--output");

  Mln::Tool::BenchOptions bench_options;
  CLI::App* bench = app.add_subcommand("bench", "Time an application's load and calls");
  add_run_options(*bench, options);
  add_bench_options(*bench, bench_options);

  bool as_json = false;
  CLI::App* inspect = app.add_subcommand("inspect", "Show what an artifact holds; runs nothing");
  inspect->add_option("artifact", options.artifact, "The .mln file")->required();
  inspect->add_flag("--json", as_json, "Print JSON");

  std::string filter;
  CLI::App* test = app.add_subcommand("test", "Run the test cases that an artifact carries");
  test->add_option("artifact", options.artifact, "The .mln file")->required();
  test->add_option("filter", filter, "Only those with this in their name or their file's");
  add_session_options(*test, options);

  std::string key;
  CLI::App* keygen = app.add_subcommand("keygen", "Write a new pair of keys for signing");
  keygen->add_option("name", key, "The files are <name>.key and <name>.pub")
      ->required()
      ->check([](const std::string& name) {
        return name.empty() || name.ends_with('/') ? "must name a file" : "";
      });

  CLI::App* sign = app.add_subcommand("sign", "Sign an artifact in place");
  sign->add_option("artifact", options.artifact, "The .mln file")->required();
  sign->add_option("--key", key, "The secret key")->type_name("FILE")->required();

  std::vector<std::string> public_keys;
  CLI::App* verify = app.add_subcommand("verify", "Check every byte of an artifact; runs nothing");
  verify->add_option("artifact", options.artifact, "The .mln file")->required();
  // One by one, as `--tensor`. An empty name, as from an unset variable, must not mean "any key".
  verify
      ->add_option_function<std::string>(
          "--key", [&](const std::string& path) { public_keys.push_back(path); },
          "A public key that must have signed it; of several, any one")
      ->type_name("FILE")
      ->trigger_on_parse();

  CLI::App* devices = app.add_subcommand("devices", "List the devices that this machine can open");
  add_configuration(*devices, options.configuration);

  Mln::Tool::add_help(app);
  if (argc > 1 && !Mln::Tool::check_command(app, argv[1])) return kUsage;
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsage;
  }

  const Mln::ScopedDiagnosticHandler warnings(print_warning);
  if (run->parsed()) Mln::Tool::run(options);
  if (bench->parsed()) Mln::Tool::bench(options, bench_options);
  if (inspect->parsed()) Mln::Tool::inspect(options.artifact, as_json);
  if (test->parsed()) Mln::Tool::test(options, filter);
  if (keygen->parsed()) Mln::Tool::generate_keys(key);
  if (sign->parsed()) Mln::Tool::sign(options.artifact, key);
  if (verify->parsed()) Mln::Tool::verify(options.artifact, public_keys);
  if (devices->parsed()) Mln::Tool::list_devices(options.configuration);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run_command(argc, argv);
  } catch (const Mln::Diagnostic& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", Mln::diagnostic(kUnexpected, failure.what()).what());
  }
  return kFailed;
}
