/* Every function of <mln/c/runtime.h>, from C99. */
#define _POSIX_C_SOURCE 200809L

#include <mln/c/runtime.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void check(int holds, const char* what, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s\nthe last diagnostic: %s %s\n", line, what,
          mln_last_diagnostic()->code, mln_last_diagnostic()->message);
  _Exit(1);
}

static int same(const char* a, const char* b) {
  return a != NULL && strcmp(a, b) == 0;
}

#define CHECK(condition) check((condition) != 0, #condition, __LINE__)
#define OK(call) CHECK((call) == MLN_STATUS_OK)
#define FAILS(call, status, expected) \
  CHECK((call) == MLN_STATUS_##status && same(mln_last_diagnostic()->code, expected))
#define REFUSED(call) FAILS(call, INVALID_ARGUMENT, "E3020")

/* What the callbacks were given, with a `;` after each. */
static char seen[2048];

#define NOTE(...) \
  (snprintf(seen + strlen(seen), sizeof seen - strlen(seen), __VA_ARGS__), user != NULL)

static int saw(const char* expected) {
  const int found = strstr(seen, expected) != NULL;
  if (!found) fprintf(stderr, "the callbacks saw: %s\n", seen);
  return found;
}

static int saw_only(const char* expected) {
  const int found = saw(expected) && same(seen, expected);
  seen[0] = '\0';
  return found;
}

/* As `user`, it makes these callbacks return 1. */
static void* const stop = seen;

static int note_bytes(const uint8_t* bytes, size_t size, void* user) {
  return NOTE("%.*s;", (int)size, (const char*)bytes);
}

static int note_rank(const uint8_t* bytes, size_t size, void* user) {
  return NOTE("%d;", size == 8 ? bytes[4] : -1);
}

static int note_text(const char* text, void* user) {
  return NOTE("%s;", text);
}

static int note_device(const mln_device_t* device, void* user) {
  return NOTE("%s://%s %d;", device->driver, device->path, device->name[0] != '\0');
}

static int note_route(const mln_route_t* route, void* user) {
  return NOTE("%s %d %d;", route->device, (int)route->invocations, route->latency_ms > 0);
}

static int note_section(const mln_section_t* section, void* user) {
  return NOTE("%s %s %d %d;", section->type, section->name, (int)section->bytes, section->optional);
}

static int note_entrypoint(const mln_entrypoint_t* entry, void* user) {
  return NOTE("%s %s %s %s %d;", entry->name, entry->runtime, entry->module, entry->symbol,
              entry->is_default);
}

static int note_signature(const mln_signature_t* signature, void* user) {
  const mln_input_t* first = signature->inputs;
  CHECK(signature->symbol[0] != '\0');
  return NOTE("%s %s: %d, %s of rank %d from %d -> %d, %s;", signature->path, signature->module,
              (int)signature->input_count, first->dtype, (int)first->rank, (int)first->shape[0],
              (int)signature->result_count, signature->results[signature->result_count - 1].dtype);
}

static int note_deployment(const mln_deployment_t* deployment, void* user) {
  return NOTE("%s %s;", deployment->path, deployment->device);
}

static int note_parameter(const mln_parameter_t* parameter, void* user) {
  return NOTE("%s %s %s %d;", parameter->name, parameter->codec, parameter->storage,
              (int)parameter->bytes);
}

static mln_diagnostic_action_t answer_warning(const mln_diagnostic_t* warning, void* user) {
  CHECK(warning->severity == MLN_SEVERITY_WARNING);
  (void)NOTE("%s %s %s;", warning->domain, warning->code, warning->message);
  return *(const mln_diagnostic_action_t*)user;
}

static int keep_results(mln_buffer_t* const* results, size_t count, void* kept) {
  CHECK(results[count] == NULL);
  for (size_t i = 0; i < count; ++i) OK(mln_buffer_share(results[i], (mln_buffer_t**)kept + i));
  return 0;
}

static int refuse_results(mln_buffer_t* const* results, size_t count, void* user) {
  (void)results, (void)count, (void)user;
  return 7;
}

static void count_release(void* count) {
  ++*(int*)count;
}

static int holds(const mln_buffer_t* buffer, const void* bytes, size_t size) {
  void* data = NULL;
  OK(mln_buffer_data(buffer, &data));
  return mln_buffer_size(buffer) == size && memcmp(data, bytes, size) == 0;
}

static mln_status_t ask(mln_session_t* session, const char* name, const char* text) {
  return mln_session_invoke(session, name, text, strlen(text), note_bytes, NULL);
}

/* Its Runtime's handle is already gone. */
static mln_session_t* loaded_session(void) {
  mln_runtime_t* runtime = NULL;
  mln_session_t* session = NULL;
  OK(mln_runtime_create(&runtime));
  OK(mln_session_create(runtime, &session));
  mln_runtime_destroy(runtime);
  OK(mln_session_load(session, APP_PATH));
  return session;
}

static void write_file(const char* path, const char* text) {
  FILE* file = fopen(path, "w");
  CHECK(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void* fail_on_a_new_thread(void* unused) {
  CHECK(same(mln_last_diagnostic()->code, "") && same(mln_last_diagnostic()->help, ""));
  FAILS(mln_artifact_enumerate_hooks("absent.mln", note_entrypoint, NULL), RUNTIME_ERROR, "E606");
  return unused;
}

static void each_thread_has_its_last_diagnostic(void) {
  pthread_t thread;
  CHECK(mln_c_api_version() == 1 && MLN_C_API_VERSION == 1 && MLN_STATUS_OK == 0);
  CHECK(same(mln_status_string(MLN_STATUS_CALLBACK_ERROR), "callback error"));
  CHECK(same(mln_status_string(5), "unknown status"));
  CHECK(same(mln_status_string(-1), "unknown status"));

  REFUSED(mln_runtime_create(NULL));
  CHECK(pthread_create(&thread, NULL, fail_on_a_new_thread, NULL) == 0);
  CHECK(pthread_join(thread, NULL) == 0);
  CHECK(same(mln_last_diagnostic()->message, "the argument `out` is null"));
  CHECK(same(mln_last_diagnostic()->location, "mln_runtime_create"));
}

static void buffers_hold_bytes_and_a_shape(void) {
  const int64_t shape[] = {2, 3};
  const int64_t negative[] = {-1};
  const int64_t too_many[17] = {0};
  mln_buffer_t *buffer = NULL, *copy = NULL, *cast = NULL;
  char text[4] = {0};

  OK(mln_buffer_create(6, shape, 2, &buffer));
  CHECK(mln_buffer_rank(buffer) == 2 && mln_buffer_dimension(buffer, 1) == 3);
  CHECK(mln_buffer_dimension(buffer, 2) == 0 && mln_buffer_dtype(buffer) == NULL);
  OK(mln_buffer_write(buffer, 3, "abc", 3));
  OK(mln_buffer_read(buffer, 4, text, 2));
  CHECK(same(text, "bc"));
  OK(mln_buffer_read(buffer, 6, NULL, 0));
  FAILS(mln_buffer_read(buffer, 4, text, 3), INVALID_ARGUMENT, "E1101");
  FAILS(mln_buffer_write(buffer, SIZE_MAX, text, 2), INVALID_ARGUMENT, "E1101");
  REFUSED(mln_buffer_read(buffer, 0, NULL, 1));
  REFUSED(mln_buffer_write(buffer, 0, text, SIZE_MAX));

  OK(mln_buffer_cast(buffer, "i16", shape + 1, 1, &cast));
  OK(mln_buffer_clone(cast, &copy));
  OK(mln_buffer_write(buffer, 0, "xyz", 3));
  mln_buffer_destroy(buffer);
  CHECK(holds(cast, "xyzabc", 6) && holds(copy, "\0\0\0abc", 6));
  CHECK(same(mln_buffer_dtype(copy), "i16") && mln_buffer_dimension(copy, 0) == 3);

  REFUSED(mln_buffer_cast(cast, "f32", shape, 2, &buffer));
  CHECK(buffer == NULL);
  REFUSED(mln_buffer_create_from("a", 1, "float", NULL, 0, &buffer));
  REFUSED(mln_buffer_create(1, NULL, 1, &buffer));
  FAILS(mln_buffer_create(1, negative, 1, &buffer), INVALID_ARGUMENT, "E1103");
  FAILS(mln_buffer_create(0, too_many, 17, &buffer), INVALID_ARGUMENT, "E1103");
  FAILS(mln_buffer_create(SIZE_MAX / 2, NULL, 0, &buffer), OUT_OF_MEMORY, "E3510");
  mln_buffer_destroy(copy);
  mln_buffer_destroy(cast);
}

/* The starts of DLPack's structures, as far as the deleter. */
struct DLManagedTensorVersioned {
  uint32_t major, minor;
  void* context;
  void (*deleter)(struct DLManagedTensorVersioned*);
};
struct DLManagedTensor {
  void* data;
  int64_t rest_of_the_tensor[5];
  void* context;
  void (*deleter)(struct DLManagedTensor*);
};

static void wrapped_memory_is_released_after_its_last_user(void) {
  char memory[] = "mine";
  int releases = 0;
  mln_buffer_t* buffer = NULL;
  struct DLManagedTensorVersioned* tensor = NULL;
  struct DLManagedTensor* legacy = NULL;

  OK(mln_buffer_wrap(memory, 4, 0, count_release, &releases, &buffer));
  OK(mln_buffer_write(buffer, 0, "w", 1));
  OK(mln_buffer_to_dlpack(buffer, &tensor));
  OK(mln_buffer_to_legacy_dlpack(buffer, &legacy));
  mln_buffer_destroy(buffer);
  CHECK(same(memory, "wine") && legacy->data == memory && tensor->major == 1);
  tensor->deleter(tensor);
  CHECK(releases == 0);
  legacy->deleter(legacy);
  CHECK(releases == 1);

  REFUSED(mln_buffer_wrap(NULL, 4, 0, count_release, &releases, &buffer));
  OK(mln_buffer_wrap(memory, 4, 1, NULL, NULL, &buffer));
  FAILS(mln_buffer_write(buffer, 0, "l", 1), INVALID_ARGUMENT, "E1102");
  REFUSED(mln_buffer_to_legacy_dlpack(buffer, &legacy));
  mln_buffer_destroy(buffer);
  CHECK(releases == 1);
}

static void runtimes_take_a_configuration_and_options(void) {
  struct {
    mln_runtime_options_t known;
    size_t from_the_future;
  } newer = {{sizeof newer, NULL, 0}, 0};
  mln_runtime_options_t options = {sizeof options};
  mln_runtime_t* runtime = NULL;

  write_file("good.toml", "[runtime]\nscheduler = \"latency\"\n");
  write_file("bad.toml", "[runtime]\nschedular = \"latency\"\n");
  OK(mln_runtime_create_with_config("good.toml", &runtime));
  OK(mln_runtime_enumerate_devices(runtime, note_device, NULL));
  CHECK(saw("local-task:// 1;") && saw("local-sync:// 1;"));
  FAILS(mln_runtime_enumerate_devices(runtime, note_device, stop), CALLBACK_ERROR, "E3021");
  REFUSED(mln_runtime_enumerate_devices(runtime, NULL, NULL));
  mln_runtime_destroy(runtime);
  FAILS(mln_runtime_create_with_config("bad.toml", &runtime), RUNTIME_ERROR, "E3231");
  CHECK(runtime == NULL);
  options.configuration = "bad.toml";
  FAILS(mln_runtime_create_with_options(&options, &runtime), RUNTIME_ERROR, "E3231");
  CHECK(remove("good.toml") == 0 && remove("bad.toml") == 0);

  options.configuration = "";
  REFUSED(mln_runtime_create_with_options(&options, &runtime));
  options.configuration = NULL;
  options.threads = 100000;
  FAILS(mln_runtime_create_with_options(&options, &runtime), RUNTIME_ERROR, "E3001");
  options.struct_size = 0;
  REFUSED(mln_runtime_create_with_options(&options, &runtime));
  OK(mln_runtime_create_with_options(&newer.known, &runtime));
  mln_runtime_destroy(runtime);
  newer.from_the_future = 1;
  REFUSED(mln_runtime_create_with_options(&newer.known, &runtime));
}

static void entrypoints_stream_to_a_callback(void) {
  mln_session_t* session = loaded_session();
  const int64_t shape[] = {1, 2, 1};
  mln_buffer_t* shaped = NULL;

  OK(ask(session, NULL, "echo"));
  OK(mln_session_invoke(session, NULL, NULL, 0, note_bytes, NULL));
  OK(ask(session, "application.generate", "abc"));
  CHECK(saw_only("echo;;a;b;c;"));
  OK(mln_buffer_create(2, shape, 3, &shaped));
  OK(mln_session_invoke_shaped(session, "application.classify", shaped, note_rank, NULL));
  CHECK(saw_only("3;"));
  mln_buffer_destroy(shaped);

  FAILS(mln_session_invoke(session, "application.generate", "abc", 3, note_bytes, stop),
        CALLBACK_ERROR, "E3021");
  FAILS(ask(session, "absent", ""), RUNTIME_ERROR, "E3141");
  FAILS(ask(session, "application.generate", "x!y"), RUNTIME_ERROR, "E12");
  CHECK(saw_only("a;x;"));
  const mln_diagnostic_t* failure = mln_last_diagnostic();
  CHECK(same(failure->domain, "app") && same(failure->message, "too loud"));
  CHECK(same(failure->location, "prompt") && same(failure->help, "calm down"));
  CHECK(failure->severity == MLN_SEVERITY_ERROR);
  mln_session_destroy(session);
}

static void graphs_take_and_give_buffers(void) {
  mln_session_t* session = loaded_session();
  const float x[] = {1, 4, 2, 3}, total[] = {2, 8, 4, 6};
  const int32_t n = 2, largest = 1, whole[] = {1, -2}, negated[] = {-1, 2};
  const int64_t pair[] = {1, 2};
  mln_buffer_t *inputs[3], *results[2];

  OK(mln_session_state(session, "total", sizeof x, &inputs[0]));
  OK(mln_buffer_create_from(x, sizeof x, NULL, NULL, 0, &inputs[1]));
  OK(mln_buffer_create_from(&n, sizeof n, "i32", NULL, 0, &inputs[2]));
  OK(mln_session_invoke_buffers(session, "total.forward", inputs, 3, keep_results, results));
  CHECK(holds(inputs[0], total, sizeof total) && holds(results[0], total, sizeof total));
  CHECK(same(mln_buffer_dtype(results[0]), "f32") && mln_buffer_dimension(results[0], 0) == 4);
  CHECK(same(mln_buffer_dtype(results[1]), "i32") && holds(results[1], &largest, sizeof largest));
  FAILS(mln_session_invoke_buffers(session, "total.forward", inputs, 3, refuse_results, NULL),
        CALLBACK_ERROR, "E3021");
  FAILS(mln_session_invoke_buffers(session, "total.forward", NULL, 0, refuse_results, NULL),
        RUNTIME_ERROR, "E3118");
  OK(mln_session_enumerate_devices(session, note_text, NULL));
  CHECK(saw_only("local-task://;"));
  OK(mln_session_enumerate_routes(session, note_route, NULL));
  CHECK(saw("local-task:// 2 1;"));
  for (int i = 0; i < 3; ++i) mln_buffer_destroy(inputs[i]);
  for (int i = 0; i < 2; ++i) mln_buffer_destroy(results[i]);

  OK(mln_buffer_create_from(whole, sizeof whole, "i32", pair, 2, &inputs[0]));
  OK(mln_session_invoke_buffers(session, "model.forward", inputs, 1, keep_results, results));
  inputs[1] = NULL;
  REFUSED(mln_session_invoke_buffers(session, "model.forward", inputs, 2, keep_results, results));
  mln_session_destroy(session);
  CHECK(holds(results[0], negated, sizeof negated));
  mln_buffer_destroy(results[0]);
  mln_buffer_destroy(inputs[0]);
}

static void a_backend_can_be_forced(void) {
  mln_runtime_t* runtime = NULL;
  mln_session_t* session = NULL;
  OK(mln_runtime_create(&runtime));
  OK(mln_session_create(runtime, &session));
  FAILS(mln_session_load_backend(session, APP_PATH, "cuda"), RUNTIME_ERROR, "E3056");
  OK(mln_session_load_backend(session, APP_PATH, "local-sync"));
  OK(mln_session_enumerate_devices(session, note_text, NULL));
  CHECK(saw_only("local-sync://;"));
  mln_session_destroy(session);
  mln_runtime_destroy(runtime);
}

static void states_are_set_saved_and_restored(void) {
  mln_session_t *session = loaded_session(), *other = loaded_session();
  const uint32_t forty = 40;
  mln_buffer_t *value = NULL, *saved = NULL, *asset = NULL;
  void* bytes = NULL;

  OK(mln_buffer_create_from(&forty, sizeof forty, NULL, NULL, 0, &value));
  OK(mln_session_set_state(session, "count", value));
  mln_buffer_destroy(value);
  FAILS(mln_session_state(session, "count", 5, &value), RUNTIME_ERROR, "E3092");
  OK(mln_session_save_state(session, &saved));
  OK(ask(session, "application.count", ""));
  OK(mln_session_save_state_file(session, "saved"));
  OK(mln_session_asset(session, "tokenizer.json", &asset));
  FAILS(mln_session_asset(session, "absent", &value), RUNTIME_ERROR, "E3150");
  mln_session_destroy(session);
  CHECK(mln_buffer_is_read_only(asset) && holds(asset, "{\"vocab\": []}\n", 14));
  CHECK(!mln_buffer_is_read_only(saved));

  OK(mln_session_restore_state_file(other, "saved"));
  OK(ask(other, "application.count", ""));
  OK(mln_buffer_data(saved, &bytes));
  OK(mln_session_restore_state(other, bytes, mln_buffer_size(saved)));
  CHECK(mln_session_restore_state(other, bytes, 9) == MLN_STATUS_RUNTIME_ERROR);
  OK(ask(other, "application.count", ""));
  CHECK(saw_only("41;42;41;") && remove("saved") == 0);
  mln_buffer_destroy(saved);
  mln_buffer_destroy(asset);
  mln_session_destroy(other);
}

/* tests/transport has the real NIXL. */
static void states_do_not_move_without_nixl(void) {
  mln_session_t* session = loaded_session();
  mln_state_offer_t* offer = stop;
  int received = 1;
  FAILS(mln_session_offer_state(session, "/absent.so", NULL, &offer), RUNTIME_ERROR, "E3480");
  CHECK(offer == NULL && mln_state_offer_ticket(offer) == NULL);
  REFUSED(mln_state_offer_wait(offer, 0, &received));
  CHECK(received == 0);
  mln_state_offer_destroy(offer);
  FAILS(mln_session_receive_state(session, "ticket", 1, NULL, NULL), RUNTIME_ERROR, "E3096");
  FAILS(mln_session_receive_state(session, "ticket", -1, NULL, NULL), RUNTIME_ERROR, "E3003");
  REFUSED(mln_session_receive_state(session, NULL, 1, NULL, NULL));
  mln_session_destroy(session);
}

static void the_diagnostic_callback_decides_on_warnings(void) {
  mln_session_t* session = loaded_session();
  mln_diagnostic_action_t action = MLN_DIAGNOSTIC_CONTINUE;
  OK(mln_session_set_diagnostic_callback(session, answer_warning, &action));
  OK(ask(session, "application.generate", "?"));
  action = MLN_DIAGNOSTIC_IGNORE;
  OK(ask(session, "application.generate", "a?"));
  CHECK(saw_only("app E13 a question at 0;?;a;app E13 a question at 1;?;"));
  action = MLN_DIAGNOSTIC_PROMOTE_TO_ERROR;
  FAILS(ask(session, "application.generate", "?"), RUNTIME_ERROR, "E13");
  action = 99;
  FAILS(ask(session, "application.generate", "?"), CALLBACK_ERROR, "E3021");
  seen[0] = '\0';
  OK(mln_session_set_diagnostic_callback(session, NULL, NULL));
  OK(ask(session, "application.generate", "?"));
  CHECK(saw_only("?;"));
  mln_session_destroy(session);
}

static void* cancel_session(void* session) {
  FAILS(mln_session_invoke(session, NULL, "", 0, note_bytes, NULL), RUNTIME_ERROR, "E3055");
  mln_session_cancel(session);
  return NULL;
}

static int cancel_from_another_thread(const uint8_t* bytes, size_t size, void* session) {
  pthread_t thread;
  (void)bytes, (void)size;
  return pthread_create(&thread, NULL, cancel_session, session) || pthread_join(thread, NULL);
}

static int destroy_session(const uint8_t* bytes, size_t size, void* session) {
  (void)bytes, (void)size;
  mln_session_destroy(session);
  return 0;
}

static void an_endless_call_can_be_stopped(void) {
  mln_session_t* session = loaded_session();
  const char* spin = "application.spin";
  FAILS(mln_session_invoke(session, spin, "x", 1, cancel_from_another_thread, session),
        RUNTIME_ERROR, "E3500");
  OK(mln_session_set_timeout(session, 0.001));
  FAILS(ask(session, spin, ""), RUNTIME_ERROR, "E3503");
  REFUSED(mln_session_set_timeout(session, -1));
  OK(mln_session_set_timeout(session, 0));
  FAILS(mln_session_invoke(session, spin, "x", 1, destroy_session, session), RUNTIME_ERROR,
        "E3500");
}

static void artifacts_describe_themselves(void) {
  mln_requirements_t needs;
  OK(mln_artifact_requirements(APP_PATH, &needs));
  CHECK(needs.runtime_abi == 1 && needs.native_abi == 1 && needs.driver_abi == 0);
  CHECK(strncmp(needs.platform, "linux-", 6) == 0);
  FAILS(mln_artifact_requirements("/proc/self/exe", &needs), RUNTIME_ERROR, "E3601");
  CHECK(needs.runtime_abi == 0);

  OK(mln_artifact_enumerate_backends(APP_PATH, note_text, NULL));
  CHECK(saw_only("local;"));
  OK(mln_artifact_enumerate_hooks(APP_PATH, note_entrypoint, NULL));
  CHECK(saw_only("application.hooked wasm application.bracket forward 0;"));
  OK(mln_artifact_enumerate_deployment(APP_PATH, note_deployment, NULL));
  CHECK(saw_only("model.forward local-task://;total.forward local-task://;"));
  OK(mln_artifact_enumerate_parameters(APP_PATH, note_parameter, NULL));
  CHECK(saw_only("factor:f32-dense f32 dense 8;"));
  OK(mln_artifact_enumerate_signatures(APP_PATH, note_signature, NULL));
  CHECK(
      saw_only("model.forward model: 1, f32 of rank 2 from -1 -> 1, f32;"
               "model.forward model: 1, i32 of rank 2 from -1 -> 1, i32;"
               "total.forward total: 3, f32 of rank 1 from 4 -> 2, i32;"));
  OK(mln_artifact_enumerate_entrypoints(APP_PATH, note_entrypoint, NULL));
  CHECK(saw("application wasm application.orchestration forward 1;"));
  CHECK(saw("application.count wasm application.orchestration count 0;"));
  OK(mln_artifact_enumerate_sections(APP_PATH, note_section, NULL));
  CHECK(saw("asset tokenizer.json 14 0;"));
  FAILS(mln_artifact_enumerate_sections(APP_PATH, note_section, stop), CALLBACK_ERROR, "E3021");
}

static void null_is_refused(void) {
  mln_session_t* session = loaded_session();
  mln_session_t* no_session = NULL;
  mln_runtime_t* runtime = NULL;
  mln_buffer_t* buffer = NULL;
  void* data = NULL;
  struct DLManagedTensorVersioned* tensor = NULL;

  mln_buffer_destroy(NULL);
  mln_runtime_destroy(NULL);
  mln_session_destroy(NULL);
  mln_session_cancel(NULL);
  CHECK(mln_buffer_size(NULL) == 0 && mln_buffer_rank(NULL) == 0 && !mln_buffer_dtype(NULL));
  CHECK(mln_buffer_dimension(NULL, 0) == 0 && !mln_buffer_is_read_only(NULL));
  REFUSED(mln_buffer_create(1, NULL, 0, NULL));
  REFUSED(mln_buffer_create_from(NULL, 1, NULL, NULL, 0, &buffer));
  REFUSED(mln_buffer_clone(NULL, &buffer));
  REFUSED(mln_buffer_share(NULL, &buffer));
  REFUSED(mln_buffer_cast(NULL, NULL, NULL, 0, &buffer));
  REFUSED(mln_buffer_read(NULL, 0, NULL, 0));
  REFUSED(mln_buffer_write(NULL, 0, NULL, 0));
  REFUSED(mln_buffer_data(NULL, &data));
  REFUSED(mln_buffer_to_dlpack(NULL, &tensor));
  REFUSED(mln_runtime_create_with_config(NULL, &runtime));
  REFUSED(mln_runtime_create_with_config("", &runtime));
  REFUSED(mln_runtime_create_with_options(NULL, &runtime));
  REFUSED(mln_runtime_enumerate_devices(NULL, note_device, NULL));
  REFUSED(mln_session_create(NULL, &no_session));
  REFUSED(mln_session_set_timeout(NULL, 1));
  REFUSED(mln_session_set_diagnostic_callback(NULL, NULL, NULL));
  REFUSED(mln_session_load(NULL, APP_PATH));
  REFUSED(mln_session_load(session, NULL));
  REFUSED(mln_session_load_backend(session, APP_PATH, NULL));
  REFUSED(mln_session_invoke(session, NULL, NULL, 1, note_bytes, NULL));
  REFUSED(mln_session_invoke(session, NULL, "", 0, NULL, NULL));
  REFUSED(mln_session_invoke_shaped(session, NULL, NULL, note_bytes, NULL));
  REFUSED(mln_session_invoke_buffers(session, NULL, NULL, 0, refuse_results, NULL));
  REFUSED(mln_session_invoke_buffers(session, "model.forward", NULL, 1, refuse_results, NULL));
  REFUSED(mln_session_state(session, NULL, 1, &buffer));
  REFUSED(mln_session_state(session, "state", 1, NULL));
  REFUSED(mln_session_set_state(session, "state", NULL));
  REFUSED(mln_session_save_state(session, NULL));
  REFUSED(mln_session_save_state_file(session, NULL));
  REFUSED(mln_session_restore_state(session, NULL, 1));
  REFUSED(mln_session_restore_state_file(session, NULL));
  REFUSED(mln_session_asset(session, NULL, &buffer));
  REFUSED(mln_session_enumerate_devices(session, NULL, NULL));
  REFUSED(mln_session_enumerate_routes(NULL, note_route, NULL));
  REFUSED(mln_artifact_requirements(APP_PATH, NULL));
  REFUSED(mln_artifact_enumerate_backends(NULL, note_text, NULL));
  REFUSED(mln_artifact_enumerate_sections(NULL, note_section, NULL));
  REFUSED(mln_artifact_enumerate_parameters(APP_PATH, NULL, NULL));
  mln_session_destroy(session);
}

static void failures_are_still_reported_at_exit(void) {
  REFUSED(mln_runtime_create(NULL));
}

int main(void) {
  void (*const tests[])(void) = {each_thread_has_its_last_diagnostic,
                                 buffers_hold_bytes_and_a_shape,
                                 wrapped_memory_is_released_after_its_last_user,
                                 runtimes_take_a_configuration_and_options,
                                 entrypoints_stream_to_a_callback,
                                 graphs_take_and_give_buffers,
                                 a_backend_can_be_forced,
                                 states_are_set_saved_and_restored,
                                 states_do_not_move_without_nixl,
                                 the_diagnostic_callback_decides_on_warnings,
                                 an_endless_call_can_be_stopped,
                                 artifacts_describe_themselves,
                                 null_is_refused};
  char folder[] = "c-host-XXXXXX";
  CHECK(atexit(failures_are_still_reported_at_exit) == 0);
  CHECK(mkdtemp(folder) != NULL && chdir(folder) == 0);
  for (size_t i = 0; i < sizeof tests / sizeof *tests; ++i) {
    seen[0] = '\0';
    tests[i]();
  }
  CHECK(chdir("..") == 0 && rmdir(folder) == 0);
  return 0;
}
