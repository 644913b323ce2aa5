"""A provider in plain C, for tests of the build: it compiles in a few milliseconds."""

from support.project import Project, mln, output_of

HEAD = """\
[package]
name = "app"
version = "0.1.0"
[entrypoint]
package = "app"
"""
NATIVE = '[build.native]\ntoolchain = "c"\n'

# Its entrypoint returns what the function `answer` does. It needs nothing of the SDK's library.
PROVIDER = """
#include <string.h>
#include <mln/sdk/native/abi.h>

const char* answer(void);
static const mln_native_host* host;

static int32_t attach(const mln_native_host* given, void* artifact, mln_native_sink sink) {
  host = given;
  return 0;
}
static int32_t start(mln_native_sink sink) { return 0; }
static void stop(void) {}
static int32_t invoke(size_t method, uintptr_t session, uintptr_t input, uintptr_t* result,
                      mln_native_sink sink) {
  const size_t size = strlen(answer());
  uint8_t* bytes;
  if (host->buffer_create(size, NULL, 0, result, sink)) return 1;
  if (host->buffer_map(*result, 0, size, 1, &bytes, sink)) return 1;
  memcpy(bytes, answer(), size);
  return 0;
}

const mln_native_provider* mln_native_module(void) {
  static const char* const methods[] = {"forward"};
  static const mln_native_provider table = {
      .abi_version = MLN_NATIVE_ABI_VERSION, .struct_size = sizeof table, .methods = methods,
      .method_count = 1, .attach = attach, .start = start, .stop = stop, .invoke = invoke};
  return &table;
}
"""


def returning(expression, name="answer", before=""):
    """The source of a function that returns a text."""
    return f"{before}\nconst char* {name}(void) {{ return {expression}; }}\n"


def c_project(folder, tables, files=None):
    """A project whose `src/` has the provider. Unless `files` say otherwise, it answers "plain"."""
    standard = {"src/provider.c": PROVIDER, "src/answer.c": returning('"plain"')}
    return Project(folder, {"synps.toml": HEAD + tables, **standard, **(files or {})})


def answer_of(project, *arguments, **options):
    """Builds, and runs the result."""
    return output_of(mln("run", project.build(*arguments, **options))).decode()


def script(project, name, body):
    path = project.write(name, f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path
