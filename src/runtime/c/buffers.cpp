#include <memory>
#include <optional>
#include <vector>

#include "base/checked.hpp"
#include "runtime/buffer_data.hpp"
#include "runtime/c/boundary.hpp"
#include "runtime/c/dlpack.hpp"

using namespace Mln;
using namespace Mln::C;

namespace {

using Shape = std::vector<std::int64_t>;

/// A buffer fails only for its arguments, or for lack of memory.
template <typename Body>
mln_status_t buffer_call(const char* function, const Body& body) {
  return guarded(function, body, MLN_STATUS_INVALID_ARGUMENT);
}

const BufferData& contents(const mln_buffer_t* buffer) {
  return data_of(buffer == nullptr ? 0 : Detail::BufferAccess::borrow(buffer->buffer));
}

Shape checked_shape(const std::int64_t* shape, std::size_t rank) {
  const auto extents = required_span(shape, rank, "shape");
  check_shape(extents);
  return {extents.begin(), extents.end()};
}

/// How to read `size` bytes, with no storage yet.
BufferData layout(std::size_t size, const char* dtype, const std::int64_t* shape,
                  std::size_t rank) {
  BufferData data{.shape = checked_shape(shape, rank), .dtype_binds = true};
  if (dtype == nullptr) return data;
  data.dtype = parse_dtype(dtype);
  if (!data.dtype) refuse_argument("dtype", message("is `{}`, which is no dtype", dtype));
  if (byte_size(data.shape, *data.dtype) != size) {
    refuse_argument("shape", message("makes {}{}, which is not {} bytes", dtype, data.shape, size));
  }
  return data;
}

mln_buffer_t* new_handle_on(M::Buffer storage, BufferData data) {
  data.storage = std::move(storage);
  return new_handle(buffer_from(std::move(data)));
}

/// Gives the host's memory back.
struct Loan {
  Loan() = default;
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    if (release != nullptr) release(user);
  }

  void (*release)(void*) = nullptr;
  void* user = nullptr;
};

}  // namespace

mln_status_t mln_buffer_create(size_t size, const int64_t* shape, size_t rank, mln_buffer_t** out) {
  return buffer_call(__func__, [&] {
    auto& result = out_parameter(out);
    result = new_handle(Buffer(size, checked_shape(shape, rank)));
  });
}

mln_status_t mln_buffer_create_from(const void* bytes, size_t size, const char* dtype,
                                    const int64_t* shape, size_t rank, mln_buffer_t** out) {
  return buffer_call(__func__, [&] {
    auto& result = out_parameter(out);
    BufferData data = layout(size, dtype, shape, rank);
    result = new_handle_on(M::Buffer::copy_of(required_bytes(bytes, size)), std::move(data));
  });
}

mln_status_t mln_buffer_wrap(void* bytes, size_t size, int read_only, void (*release)(void*),
                             void* user, mln_buffer_t** out) {
  return buffer_call(__func__, [&] {
    auto& result = out_parameter(out);
    const auto memory = required_span(static_cast<std::uint8_t*>(bytes), size, "bytes");
    const auto loan = std::make_shared<Loan>();
    result = new_handle(make_buffer(read_only != 0 ? M::Buffer::wrap_read_only(memory, loan)
                                                   : M::Buffer::wrap(memory, loan)));
    loan->release = release;  // Only now, since a failure leaves the memory with the host.
    loan->user = user;
  });
}

mln_status_t mln_buffer_clone(const mln_buffer_t* buffer, mln_buffer_t** out) {
  return buffer_call(__func__, [&] {
    auto& result = out_parameter(out);
    result = new_handle(typed_clone(required(buffer, "buffer")->buffer));
  });
}

mln_status_t mln_buffer_share(const mln_buffer_t* buffer, mln_buffer_t** out) {
  return buffer_call(__func__, [&] {
    auto& result = out_parameter(out);
    result = new_handle(buffer_from(contents(required(buffer, "buffer"))));
  });
}

mln_status_t mln_buffer_cast(const mln_buffer_t* buffer, const char* dtype, const int64_t* shape,
                             size_t rank, mln_buffer_t** out) {
  return buffer_call(__func__, [&] {
    auto& result = out_parameter(out);
    const BufferData& source = contents(required(buffer, "buffer"));
    BufferData cast = layout(source.storage.size(), dtype, shape, rank);
    cast.share_bytes_of(source);
    result = new_handle(buffer_from(std::move(cast)));
  });
}

void mln_buffer_destroy(mln_buffer_t* buffer) {
  delete buffer;
}

size_t mln_buffer_size(const mln_buffer_t* buffer) {
  return contents(buffer).storage.size();
}

size_t mln_buffer_rank(const mln_buffer_t* buffer) {
  return contents(buffer).shape.size();
}

int64_t mln_buffer_dimension(const mln_buffer_t* buffer, size_t axis) {
  const Shape& shape = contents(buffer).shape;
  return axis < shape.size() ? shape[axis] : 0;
}

const char* mln_buffer_dtype(const mln_buffer_t* buffer) {
  const std::optional<DType> dtype = contents(buffer).dtype;
  return dtype ? c_name_of(*dtype) : nullptr;
}

int mln_buffer_is_read_only(const mln_buffer_t* buffer) {
  return contents(buffer).storage.is_read_only() ? 1 : 0;
}

mln_status_t mln_buffer_read(const mln_buffer_t* buffer, size_t offset, void* bytes, size_t size) {
  return buffer_call(__func__, [&] {
    const Buffer& source = required(buffer, "buffer")->buffer;
    source.read(offset, required_span(static_cast<std::byte*>(bytes), size, "bytes"));
  });
}

mln_status_t mln_buffer_write(mln_buffer_t* buffer, size_t offset, const void* bytes, size_t size) {
  return buffer_call(__func__, [&] {
    required(buffer, "buffer")->buffer.write(offset, std::as_bytes(required_bytes(bytes, size)));
  });
}

mln_status_t mln_buffer_data(const mln_buffer_t* buffer, void** out) {
  return buffer_call(__func__, [&] {
    auto& result = out_parameter(out);
    result =
        const_cast<std::uint8_t*>(contents(required(buffer, "buffer")).pinned().bytes().data());
  });
}

mln_status_t mln_buffer_to_dlpack(const mln_buffer_t* buffer, DLManagedTensorVersioned** out) {
  return buffer_call(__func__, [&] {
    auto& result = out_parameter(out);
    result = to_dlpack(contents(required(buffer, "buffer")));
  });
}

mln_status_t mln_buffer_to_legacy_dlpack(const mln_buffer_t* buffer, DLManagedTensor** out) {
  return buffer_call(__func__, [&] {
    auto& result = out_parameter(out);
    const BufferData& data = contents(required(buffer, "buffer"));
    if (data.storage.is_read_only()) refuse_argument("buffer", "is read-only");
    result = to_legacy_dlpack(data);
  });
}
