// The calls of <mln/c/sdk.h> that orchestration and providers have in common. In a provider a
// failure unwinds through the package's C frames, which have nothing to clean up.

#include <mln/c/sdk.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>

#include <mln/sdk/native/entrypoint.hpp>

#include "sdk/guest/hosted/call_scope.hpp"

namespace {

using Mln::Buffer;
using Mln::Sdk::Native::CallScope;

constexpr Mln::Error kNoAxis{1103, "a Buffer of the shape {} has no axis {}"};
constexpr Mln::Error kResultCount{3119, "graph `{}` has {} results, and this call takes {}"};

Mln::Runtime::Session& session() {
  return CallScope::current().session();
}

Buffer& held(mln_buffer buffer) {
  return CallScope::current().at(buffer.id);
}

mln_buffer hold(Buffer buffer) {
  return {CallScope::current().add(std::move(buffer))};
}

std::string print(const char* format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  std::string text(std::max(0, std::vsnprintf(nullptr, 0, format, again)), '\0');
  va_end(again);
  std::vsnprintf(text.data(), text.size() + 1, format, arguments);
  return text;
}

Mln::Diagnostic describe(const mln_error& error, std::string text) {
  const auto or_empty = [](const char* field) { return field != nullptr ? field : ""; };
  return {or_empty(error.domain), error.code, std::move(text), or_empty(error.location),
          or_empty(error.help)};
}

std::string no_name() {
  return {};
}

}  // namespace

mln_buffer mln_zeros(size_t size) {
  return hold(Buffer(size));
}

mln_buffer mln_copy(const void* data, size_t size) {
  return mln_tensor(data, size, nullptr, 0);
}

mln_buffer mln_tensor(const void* data, size_t size, const int64_t* shape, size_t rank) {
  Buffer buffer(size, {shape, shape + rank});
  if (data != nullptr) buffer.write({static_cast<const std::byte*>(data), size});
  return hold(std::move(buffer));
}

mln_buffer mln_format(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const std::string text = print(format, arguments);
  va_end(arguments);
  return hold(Buffer(text));
}

mln_buffer mln_clone(mln_buffer buffer) {
  return hold(held(buffer).clone());
}

void mln_release(mln_buffer buffer) {
  CallScope::current().take(buffer.id);
}

size_t mln_size(mln_buffer buffer) {
  return held(buffer).size();
}

size_t mln_rank(mln_buffer buffer) {
  return held(buffer).shape().size();
}

int64_t mln_dimension(mln_buffer buffer, size_t axis) {
  const std::vector<std::int64_t>& shape = held(buffer).shape();
  if (axis >= shape.size()) Mln::raise(kNoAxis, shape, axis);
  return shape[axis];
}

void mln_read(mln_buffer buffer, size_t offset, void* destination, size_t size) {
  held(buffer).read(offset, {static_cast<std::byte*>(destination), size});
}

void mln_write(mln_buffer buffer, size_t offset, const void* source, size_t size) {
  held(buffer).write(offset, {static_cast<const std::byte*>(source), size});
}

void* mln_contents(mln_buffer buffer) {
  return CallScope::current().copy(held(buffer));
}

void* mln_alloc(size_t count, size_t size) {
  return CallScope::current().allocate(count, size);
}

void mln_free(const void* memory) {
  CallScope::current().free(memory);
}

mln_buffer mln_invoke(const char* path, mln_buffer input) {
  mln_buffer result;
  mln_invoke_many(path, &input, 1, &result, 1);
  return result;
}

void mln_invoke_many(const char* path, const mln_buffer* inputs, size_t input_count,
                     mln_buffer* results, size_t result_count) {
  std::vector<std::reference_wrapper<const Buffer>> list;
  for (const mln_buffer input : std::span(inputs, input_count)) list.emplace_back(held(input));
  std::vector<Buffer> returned = session().invoke(path, std::span(std::as_const(list)));
  if (returned.size() != result_count) {
    Mln::raise(kResultCount, path, returned.size(), result_count);
  }
  for (Buffer& result : returned) *results++ = hold(std::move(result));
}

mln_buffer mln_state(const char* name, size_t size) {
  return hold(std::move(session().state(name, size).data()));
}

mln_buffer mln_set_state(const char* name, mln_buffer value) {
  return hold(std::move(session().state(name, held(value)).data()));
}

mln_buffer mln_asset(const char* name) {
  return hold(session().asset(name));
}

void mln_emit(mln_buffer buffer) {
  session().emit(held(buffer));
}

mln_buffer mln_devices() {
  std::string lines;
  for (const std::string& uri : session().devices()) lines += uri + '\n';
  return hold(Buffer(lines));
}

void mln_cancel() {
  session().cancel();
}

void mln_raise(mln_error error, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  std::string text = print(format, arguments);
  va_end(arguments);
  Mln::raise(describe(error, std::move(text)));
}

void mln_warn(mln_error error, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  std::string text = print(format, arguments);
  va_end(arguments);
  Mln::warn(describe(error, std::move(text)));
}

void mln_detail_export(const char* name, mln_buffer (*function)(mln_buffer)) {
  const auto call = [function](Mln::Runtime::Session&, Buffer input) {
    return CallScope::current().take(function(hold(std::move(input))).id);
  };
  Mln::Sdk::Native::Detail::export_methods({{name, call, no_name}});
}
