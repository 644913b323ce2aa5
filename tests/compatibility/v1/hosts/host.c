/* Goes on from the saved state, in the folder above. host.cpp and host.py print the same. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mln/c/runtime.h>

static void check(mln_status_t status) {
  if (status == MLN_STATUS_OK) return;
  fprintf(stderr, "%s: %s\n", mln_status_string(status), mln_last_diagnostic()->message);
  exit(1);
}

static int print_text(const uint8_t* bytes, size_t size, void* file) {
  return fprintf(file, "%.*s\n", (int)size, (const char*)bytes) < 0;
}

static int print_floats(const uint8_t* bytes, size_t size, void* file) {
  for (size_t at = 0; at < size; at += sizeof(float)) {
    float value;
    memcpy(&value, bytes + at, sizeof value);
    fprintf(file, "%.6f ", value);
  }
  return fprintf(file, "\n") < 0;
}

static int print_first_result(mln_buffer_t* const* results, size_t count, void* file) {
  void* bytes;
  if (count == 0 || mln_buffer_rank(results[0]) != 3) return 1;
  check(mln_buffer_data(results[0], &bytes));
  return print_floats(bytes, mln_buffer_size(results[0]), file);
}

static int print_route(const mln_entrypoint_t* hook, void* file) {
  return fprintf(file, "%s\n", hook->name) < 0;
}

static mln_diagnostic_action_t print_warning(const mln_diagnostic_t* warning, void* file) {
  fprintf(file, "%s %s\n", warning->code, warning->message);
  return MLN_DIAGNOSTIC_IGNORE;
}

/* Calls the decoder itself, on the Session's states. */
static void decode(mln_session_t* session, int32_t token) {
  const int64_t one = 1;
  uint32_t elements;
  mln_buffer_t *asset, *inputs[4];
  check(mln_session_asset(session, "cache-elements", &asset));
  check(mln_buffer_read(asset, 0, &elements, sizeof elements));
  check(mln_buffer_create_from(&token, sizeof token, "i32", &one, 1, &inputs[0]));
  check(mln_session_state(session, "position", sizeof(int32_t), &inputs[1]));
  check(mln_session_state(session, "wide", 4 * (size_t)elements, &inputs[2]));
  check(mln_session_state(session, "narrow", 2 * (size_t)elements, &inputs[3]));
  check(mln_session_invoke_buffers(session, "decoder.forward", inputs, 4, print_first_result,
                                   stdout));
  for (int i = 0; i < 4; ++i) mln_buffer_destroy(inputs[i]);
  mln_buffer_destroy(asset);
}

int main(void) {
  mln_requirements_t requirements;
  check(mln_artifact_requirements("stored/app.mln", &requirements));
  printf("%u %s\n", (unsigned)requirements.runtime_abi, requirements.platform);
  check(mln_artifact_enumerate_hooks("stored/app.mln", print_route, stdout));

  const mln_runtime_options_t options = {sizeof options, "myelin.toml", 1};
  mln_runtime_t* runtime;
  mln_session_t* session;
  check(mln_runtime_create_with_options(&options, &runtime));
  check(mln_session_create(runtime, &session));
  check(mln_session_set_timeout(session, 600));
  check(mln_session_set_diagnostic_callback(session, print_warning, stdout));
  check(mln_session_load(session, "stored/app.mln"));
  check(mln_session_restore_state_file(session, "stored/app.state"));

  check(mln_session_invoke(session, NULL, "do", 2, print_floats, stdout));
  decode(session, 'g' - 'a');
  check(mln_session_invoke(session, "app.recall", "ho", 2, print_text, stdout));
  check(mln_session_invoke(session, "app.describe", "hm", 2, print_text, stdout));
  if (mln_session_invoke(session, "app", "", 0, print_text, stdout) == MLN_STATUS_RUNTIME_ERROR) {
    const mln_diagnostic_t* failure = mln_last_diagnostic();
    printf("%s %s %s: %s\n", failure->domain, failure->code, failure->message, failure->help);
  }
  mln_session_destroy(session);
  mln_runtime_destroy(runtime);
  return 0;
}
