/* list_exports <result> <bundled library>... <provider>
 *
 * A cross build compiles this for the deployment machine, and runs it under an emulator. The file
 * <result> gets the object's name and then each method, all ended by NUL, as `Mln::Exports` has
 * them.
 */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include <mln/sdk/native/abi.h>

/* The process is short, so none is ever freed. */
typedef struct Buffer {
  size_t size;
  uint8_t* bytes;
} Buffer;

static void fail(const char* cause) {
  fprintf(stderr, "%s\n", cause);
  exit(1);
}

static void report(void* target, const mln_native_diagnostic* failure) {
  fprintf(stderr, "%.*s\n", (int)failure->message.size, failure->message.data);
  exit(1);
}

static int32_t buffer_create(size_t size, const int64_t* shape, size_t rank, uintptr_t* result,
                             mln_native_sink sink) {
  Buffer* buffer = malloc(sizeof *buffer);
  void* bytes = calloc(size + 1, 1);
  if (buffer == NULL || bytes == NULL) fail("out of memory");
  buffer->bytes = bytes;
  buffer->size = size;
  *result = (uintptr_t)buffer;
  return 0;
}

static int32_t buffer_share(uintptr_t buffer, uintptr_t* result, mln_native_sink sink) {
  *result = buffer;
  return 0;
}

static void buffer_release(uintptr_t buffer) {}

static size_t buffer_size(uintptr_t buffer) {
  return buffer == 0 ? 0 : ((Buffer*)buffer)->size;
}

static size_t buffer_shape(uintptr_t buffer, const int64_t** shape) {
  *shape = NULL;
  return 0;
}

static int32_t buffer_map(uintptr_t buffer, size_t offset, size_t size, int32_t writable,
                          uint8_t** result, mln_native_sink sink) {
  const size_t whole = buffer_size(buffer);
  if (offset > whole || size > whole - offset) fail("a range lies outside its Buffer");
  *result = buffer == 0 ? NULL : ((Buffer*)buffer)->bytes + offset;
  return 0;
}

static void move_bytes(uint8_t* to, const uint8_t* from, size_t size) {
  for (size_t i = 0; i < size; ++i) to[i] = from[i];
}

static int32_t buffer_read(uintptr_t buffer, size_t offset, void* bytes, size_t size,
                           mln_native_sink sink) {
  uint8_t* own = NULL;
  buffer_map(buffer, offset, size, 0, &own, sink);
  if (own != NULL) move_bytes(bytes, own, size);
  return 0;
}

static int32_t buffer_write(uintptr_t buffer, size_t offset, const void* bytes, size_t size,
                            mln_native_sink sink) {
  uint8_t* own = NULL;
  buffer_map(buffer, offset, size, 1, &own, sink);
  if (own != NULL) move_bytes(own, bytes, size);
  return 0;
}

static int32_t buffer_copy(uintptr_t source, uintptr_t destination, mln_native_sink sink) {
  if (source == 0) return 0;
  return buffer_write(destination, 0, ((Buffer*)source)->bytes, buffer_size(source), sink);
}

static int32_t artifact_asset(void* artifact, mln_native_text name, mln_native_text* result,
                              mln_native_sink sink) {
  fail("a constructor that runs during the build cannot use assets");
  return 1;
}

static int32_t warn(const mln_native_diagnostic* warning, mln_native_sink sink) {
  return 0;
}

int main(int argc, char** argv) {
  void* library = NULL;
  for (int i = 2; i < argc; ++i) {
    library = dlopen(argv[i], RTLD_NOW);
    if (library == NULL) fail(dlerror());
  }
  const mln_native_provider* (*module)(void) = dlsym(library, "mln_native_module");
  if (module == NULL) fail("it is not a provider: use PUBLISH or ENTRYPOINT in its sources");
  const mln_native_provider* provider = module();
  if (provider == NULL || provider->abi_version != MLN_NATIVE_ABI_VERSION) {
    fail("the provider has another ABI version");
  }

  static const mln_native_host host = {.struct_size = sizeof host,
                                       .buffer_create = buffer_create,
                                       .buffer_share = buffer_share,
                                       .buffer_release = buffer_release,
                                       .buffer_size = buffer_size,
                                       .buffer_shape = buffer_shape,
                                       .buffer_map = buffer_map,
                                       .artifact_asset = artifact_asset,
                                       .warn = warn,
                                       .buffer_read = buffer_read,
                                       .buffer_write = buffer_write,
                                       .buffer_copy = buffer_copy};
  const mln_native_sink sink = {report, NULL};
  provider->attach(&host, NULL, sink);
  uintptr_t name = 0;
  if (provider->method_count > 1) provider->object_name(0, &name, sink);

  FILE* result = fopen(argv[1], "wb");
  if (result == NULL) fail("cannot write the result");
  fprintf(result, "%s%c", name == 0 ? "" : (const char*)((Buffer*)name)->bytes, 0);
  for (size_t i = 0; i < provider->method_count; ++i) {
    fprintf(result, "%s%c", provider->methods[i], 0);
  }
  if (ferror(result) || fclose(result) != 0) fail("cannot write the result");
  return 0;
}
