// In place of the RMS norm it computes `input * gain + offset`, which shows that it has run.

#include <mln/sdk/driver/module.hpp>

using namespace Mln::Sdk::Driver;

static float offset = 0;

static int32_t configure(const Setting* settings, size_t count, char*, size_t) {
  if (count == 1) offset = settings[0].number;
  return 0;
}

static void* load(const uint8_t* firmware, size_t size, char*, size_t) {
  return size != 0 && firmware[0] == 't' ? &offset : nullptr;
}

static size_t function_count(void*) {
  return 1;
}

static int32_t function(void*, size_t, Function* result, char*, size_t) {
  *result = {"mln_rms_norm_f32", 3, 3};
  return 0;
}

static int32_t invoke(void*, size_t, const uint32_t* constants, size_t, const Binding* bindings,
                      size_t, char*, size_t) {
  const size_t rows = constants[0], width = constants[1];
  const auto* input = static_cast<const float*>(bindings[0].data);
  const auto* gain = static_cast<const float*>(bindings[1].data);
  auto* output = static_cast<float*>(bindings[2].data);
  for (size_t i = 0; i < rows * width; ++i) output[i] = input[i] * gain[i % width] + offset;
  return 0;
}

const Module* mln_runtime_driver() {
  static const Option options[] = {{"offset", Value::Number, false}};
  static const Module module{AbiVersion,   sizeof(Module), "npu",    "firmware", load,
                             [](void*) {}, function_count, function, invoke,     1,
                             options,      configure};
  return &module;
}
