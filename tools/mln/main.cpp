#include <cstdio>
#include <exception>

#include <CLI/CLI.hpp>

#include <mln/error.hpp>

#include "commands.hpp"

namespace {

constexpr int kFailed = 1;
constexpr int kUsage = 2;
constexpr std::size_t kMaxThreads = 1024;

constexpr Mln::Error kUnexpected{3000, "{}"};

Mln::DiagnosticAction print_warning(const Mln::Diagnostic& warning, void*) {
  std::fprintf(stderr, "%s\n", warning.what());
  return Mln::DiagnosticAction::Ignore;
}

int run_command(int argc, char** argv) {
  CLI::App app("Runs and inspects .mln applications.", "mln");
  app.require_subcommand(1);

  Mln::Tool::RunOptions options;
  CLI::App* run = app.add_subcommand("run", "Call an application, and stream what it emits");
  run->add_option("artifact", options.artifact, "The .mln file")->required();
  run->add_option("--entry", options.entry, "The entrypoint, if not the default one");
  // Not through `options.input`: CLI11 reads an empty text as an absent optional.
  std::string text;
  CLI::Option* input = run->add_option("--input", text, "The input, in place of standard input");
  run->add_option("--file", options.file, "Read the input from this file")->excludes(input);
  run->add_option("--backend", options.backend, "local, local-task or local-sync");
  run->add_option("--threads", options.threads, "CPU threads; by default all that are available")
      ->check(CLI::Range(std::size_t{1}, kMaxThreads));

  bool as_json = false;
  CLI::App* inspect = app.add_subcommand("inspect", "Show what an artifact holds; runs nothing");
  inspect->add_option("artifact", options.artifact, "The .mln file")->required();
  inspect->add_flag("--json", as_json, "Print JSON");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsage;
  }
  if (input->count() != 0) options.input = text;

  const Mln::ScopedDiagnosticHandler warnings(print_warning);
  if (run->parsed()) Mln::Tool::run(options);
  if (inspect->parsed()) Mln::Tool::inspect(options.artifact, as_json);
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
