/* What the macros of <mln/c/sdk.h> expand to. Include that header, and use nothing of this one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <mln/sdk/native/abi.h>
#include <mlrt/host_call.h>

#ifdef __cplusplus
extern "C" {
#endif

struct mln_buffer;

typedef struct mln_detail_type {
  const char* spelling;
  char kind;
  /* Of a scalar, or of one element of a sequence. Only `void` has no size. */
  size_t size, alignment;
} mln_detail_type;

/* Its values are passed as an array of their addresses, in the order of `types`. */
typedef struct mln_detail_function {
  const char* module;
  const char* name;
  const mln_detail_type* const* types; /* The result, the parameters, and null. */
} mln_detail_function;

void mln_detail_export(const char* name, struct mln_buffer (*function)(struct mln_buffer));
uint32_t mln_detail_bind(const mln_detail_function* function);
void mln_detail_call(const mln_detail_function* function, uint32_t binding, void* const* values);
void mln_detail_publish(const mln_detail_function* function, void (*body)(void* const* values));
void mln_detail_provide(void* (*create)(void), void (*destroy)(void*));
void mln_detail_primitive(const char* module, const char* name, size_t inputs, size_t outputs,
                          void (*run)(const mlrt_host_call*));
void mln_detail_async_primitive(const char* module, const char* name, size_t inputs, size_t outputs,
                                void (*start)(const mlrt_host_call*, mlrt_completion));

#ifdef __cplusplus
}
#endif

#define MLN_DETAIL_TYPE(T, ...) \
  __attribute__((unused)) static const mln_detail_type mln_detail_type_##T = {__VA_ARGS__}

/* Pasting `void` gives two arguments, which moves `yes` into third place. */
#define MLN_DETAIL_IF_VOID(T, yes, no) MLN_DETAIL_THIRD(MLN_DETAIL_IS_##T, yes, no, ~)
#define MLN_DETAIL_IS_void ~, ~
#define MLN_DETAIL_THIRD(...) MLN_DETAIL_THIRD_OF(__VA_ARGS__)
#define MLN_DETAIL_THIRD_OF(a, b, c, ...) c

/* `F(type, n)` for each type of a list in parentheses, with commas. `n` counts down to 1. */
#define MLN_DETAIL_EACH(F, Types) \
  MLN_DETAIL_EACH_OF(MLN_DETAIL_COUNT Types, F, MLN_DETAIL_OPEN Types)
#define MLN_DETAIL_OPEN(...) __VA_ARGS__
#define MLN_DETAIL_COUNT(...) MLN_DETAIL_13TH(__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, ~)
#define MLN_DETAIL_13TH(a, b, c, d, e, f, g, h, i, j, k, l, n, ...) n
#define MLN_DETAIL_EACH_OF(n, ...) MLN_DETAIL_EACH_N(n, __VA_ARGS__)
#define MLN_DETAIL_EACH_N(n, ...) MLN_DETAIL_EACH_##n(__VA_ARGS__)
#define MLN_DETAIL_EACH_1(F, T) F(T, 1)
#define MLN_DETAIL_EACH_2(F, T, ...) F(T, 2), MLN_DETAIL_EACH_1(F, __VA_ARGS__)
#define MLN_DETAIL_EACH_3(F, T, ...) F(T, 3), MLN_DETAIL_EACH_2(F, __VA_ARGS__)
#define MLN_DETAIL_EACH_4(F, T, ...) F(T, 4), MLN_DETAIL_EACH_3(F, __VA_ARGS__)
#define MLN_DETAIL_EACH_5(F, T, ...) F(T, 5), MLN_DETAIL_EACH_4(F, __VA_ARGS__)
#define MLN_DETAIL_EACH_6(F, T, ...) F(T, 6), MLN_DETAIL_EACH_5(F, __VA_ARGS__)
#define MLN_DETAIL_EACH_7(F, T, ...) F(T, 7), MLN_DETAIL_EACH_6(F, __VA_ARGS__)
#define MLN_DETAIL_EACH_8(F, T, ...) F(T, 8), MLN_DETAIL_EACH_7(F, __VA_ARGS__)
#define MLN_DETAIL_EACH_9(F, T, ...) F(T, 9), MLN_DETAIL_EACH_8(F, __VA_ARGS__)
#define MLN_DETAIL_EACH_10(F, T, ...) F(T, 10), MLN_DETAIL_EACH_9(F, __VA_ARGS__)
#define MLN_DETAIL_EACH_11(F, T, ...) F(T, 11), MLN_DETAIL_EACH_10(F, __VA_ARGS__)
#define MLN_DETAIL_EACH_12(F, T, ...) F(T, 12), MLN_DETAIL_EACH_11(F, __VA_ARGS__)

#define MLN_DETAIL_DESCRIBE(T, n) MLN_DETAIL_IF_VOID(T, NULL, &mln_detail_type_##T)
#define MLN_DETAIL_DECLARE(T, n) MLN_DETAIL_IF_VOID(T, void, T mln_value_##n)
#define MLN_DETAIL_ADDRESS(T, n) MLN_DETAIL_IF_VOID(T, NULL, &mln_value_##n)
#define MLN_DETAIL_LOAD(T, n) MLN_DETAIL_IF_VOID(T, , *(T*)mln_end[-n])

/* Runs `statement` when the module is loaded. The last declaration takes the user's semicolon. */
#define MLN_DETAIL_AT_LOAD(label, statement)                        \
  __attribute__((constructor)) static void mln_load_##label(void) { \
    statement;                                                      \
  }                                                                 \
  struct mln_buffer

#define MLN_DETAIL_FUNCTION(module, name, Result, Parameters)                             \
  static const mln_detail_type* const mln_types_##name[] = {                              \
      &mln_detail_type_##Result, MLN_DETAIL_EACH(MLN_DETAIL_DESCRIBE, Parameters), NULL}; \
  static const mln_detail_function mln_function_##name = {#module, #name, mln_types_##name}

#define MLN_DETAIL_ENTRYPOINT(function) \
  MLN_DETAIL_AT_LOAD(entrypoint_##function, mln_detail_export(#function, function))

#define MLN_DETAIL_PROVIDER(create, destroy) \
  MLN_DETAIL_AT_LOAD(provider, mln_detail_provide(create, destroy))

#define MLN_DETAIL_PRIMITIVE(publish, module, name, inputs, outputs) \
  MLN_DETAIL_AT_LOAD(primitive_##name, publish(#module, #name, inputs, outputs, name))

#define MLN_DETAIL_IMPORT(module, name, Result, Parameters)                                     \
  MLN_DETAIL_FUNCTION(module, name, Result, Parameters);                                        \
  static uint32_t mln_binding_##name;                                                           \
  __attribute__((unused)) static Result name(MLN_DETAIL_EACH(MLN_DETAIL_DECLARE, Parameters)) { \
    MLN_DETAIL_IF_VOID(Result, , Result mln_value_0;)                                           \
    void* const mln_values[] = {MLN_DETAIL_ADDRESS(Result, 0),                                  \
                                MLN_DETAIL_EACH(MLN_DETAIL_ADDRESS, Parameters)};               \
    mln_detail_call(&mln_function_##name, mln_binding_##name, mln_values);                      \
    MLN_DETAIL_IF_VOID(Result, , return mln_value_0;)                                           \
  }                                                                                             \
  MLN_DETAIL_AT_LOAD(import_##name, mln_binding_##name = mln_detail_bind(&mln_function_##name))

/* Declaring the function again makes other types an error. */
#define MLN_DETAIL_PUBLISH(module, name, Result, Parameters)                                     \
  Result name Parameters;                                                                        \
  MLN_DETAIL_FUNCTION(module, name, Result, Parameters);                                         \
  static void mln_body_##name(void* const* mln_values) {                                         \
    __attribute__((unused)) void* const* mln_end = mln_values + 1 + MLN_DETAIL_COUNT Parameters; \
    MLN_DETAIL_IF_VOID(Result, , *(Result*)mln_values[0] =)                                      \
    name(MLN_DETAIL_EACH(MLN_DETAIL_LOAD, Parameters));                                          \
  }                                                                                              \
  MLN_DETAIL_AT_LOAD(published_##name, mln_detail_publish(&mln_function_##name, mln_body_##name))
