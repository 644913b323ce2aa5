#include <algorithm>
#include <limits>

#include "base/checked.hpp"
#include "mlrt/graphrt/errors.hpp"
#include "mlrt/graphrt/vm/operations.hpp"

namespace M::GraphRT {
namespace {

using I32 = std::int32_t;
using I64 = std::int64_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

template <typename T>
T load(const Buffer& buffer, U64 offset) {
  T value;
  buffer.read(offset, {reinterpret_cast<std::uint8_t*>(&value), sizeof value});
  return value;
}

template <typename T>
void store(const Buffer& buffer, U64 offset, T value) {
  buffer.write(offset, {reinterpret_cast<const std::uint8_t*>(&value), sizeof value});
}

/// Four opcodes: load and store at a fixed offset, then at a computed one.
template <typename T>
void add_globals(OperationTable& table, std::uint8_t opcode) {
  using Offset = GlobalOffset<T>;
  table.add(opcode++, [](Machine& vm, Offset at) { return load<T>(vm.global_bytes(), at.value); });
  table.add(opcode++, [](Machine& vm, Offset at, T x) { store(vm.global_bytes(), at.value, x); });
  table.add(opcode++, [](Machine& vm, U32 at) { return load<T>(vm.global_bytes(), at); });
  table.add(opcode++, [](Machine& vm, U32 at, T x) { store(vm.global_bytes(), at, x); });
}

void add_references(OperationTable& table) {
  table.add(
      8, [](Machine& vm, GlobalRefIndex at, TypeIndex) { return vm.global_ref(at.value).get(); });
  table.add(
      9, [](Machine& vm, GlobalRefIndex at, TypeIndex, Object* x) { vm.global_ref(at.value) = x; });
  table.add(10, [](Machine& vm, U32 at, TypeIndex) { return vm.global_ref(at).get(); });
  table.add(11, [](Machine& vm, U32 at, TypeIndex, Object* x) { vm.global_ref(at) = x; });
  table.add(16, []() -> Object* { return nullptr; });
  table.add(17, [](Machine& vm, ConstantIndex index) { return &vm.constant(index.value); });
  table.add(30, [](bool is_a, TypeIndex, Object* a, Object* b) { return is_a ? a : b; });
  table.add(33, [](U32 index, TypeIndex, Object* otherwise, Repeated<Object*> cases) {
    return index < cases.size() ? cases[index] : otherwise;
  });
  table.add(83, [](Object* a, Object* b) { return a == b; });
  table.add(84, [](Object* a, Object* b) { return a != b; });
  table.add(85, [](Object* a) { return a != nullptr; });
  table.add(130, [](Object* a, TypeIndex) { return a; });
  table.add(134, [](Object* a) { return a; });
}

List::Element& element(List& list, U32 index) {
  if (index >= list.elements.size()) {
    raise_failed(Mln::message("it used element {} of a list of {}", index, list.elements.size()));
  }
  return list.elements[index];
}

void resize(List& list, U32 size) {
  constexpr U32 kMaxElements = 1 << 24;
  if (size > kMaxElements) raise_failed(Mln::message("a list cannot have {} elements", size));
  list.elements.resize(size);
}

void add_lists(Operations& operations) {
  OperationTable& table = operations.core;
  table.add(18, [](TypeIndex, U32 /*capacity*/) { return make<List>(); });
  table.add(19, [](List&, U32 /*capacity*/) {});
  table.add(20, [](List& list) { return static_cast<U32>(list.elements.size()); });
  table.add<resize>(21);
  table.add(22, [](List& list, U32 at) { return static_cast<I32>(element(list, at).integer); });
  table.add(23, [](List& list, U32 at, I32 x) { element(list, at) = {.integer = x}; });
  table.add(24, [](List& list, U32 at) { return element(list, at).integer; });
  table.add(25, [](List& list, U32 at, I64 x) { element(list, at) = {.integer = x}; });
  table.add(26, [](List& list, U32 at, TypeIndex) { return element(list, at).object.get(); });
  table.add(27, [](List& list, U32 at, Object* x) { element(list, at) = {.object = x}; });
  operations.f32.add(6, [](List& list, U32 at) { return element(list, at).number; });
  operations.f32.add(7, [](List& list, U32 at, float x) { element(list, at) = {.number = x}; });
}

// Loads, stores and fills count in elements of type `Stored`, and pass them in a `Register`.

template <typename Stored>
U64 bytes_of(U64 elements) {
  return Mln::checked_multiply(elements, sizeof(Stored)).value_or(std::numeric_limits<U64>::max());
}

template <typename Stored, typename Register>
Register load_element(Bytes& bytes, U64 index) {
  return load<Stored>(bytes.buffer, bytes_of<Stored>(index));
}

template <typename Stored, typename Register>
void store_element(Bytes& bytes, U64 index, Register value) {
  store(bytes.buffer, bytes_of<Stored>(index), static_cast<Stored>(value));
}

template <typename Stored, typename Register>
void fill_elements(Bytes& bytes, U64 first, U64 count, Register value) {
  const Buffer part = bytes.buffer.slice(bytes_of<Stored>(first), bytes_of<Stored>(count));
  for (U64 i = 0; i < count; ++i) store(part, i * sizeof(Stored), static_cast<Stored>(value));
}

void add_byte_buffers(Operations& operations) {
  OperationTable& table = operations.core;
  table.add<load_element<std::uint8_t, U32>>(98);
  table.add<load_element<std::int8_t, I32>>(99);
  table.add<load_element<std::uint16_t, U32>>(100);
  table.add<load_element<std::int16_t, I32>>(101);
  table.add<load_element<U32, U32>>(102);
  table.add<load_element<U64, U64>>(103);
  table.add<store_element<std::uint8_t, U32>>(104);
  table.add<store_element<std::uint16_t, U32>>(105);
  table.add<store_element<U32, U32>>(106);
  table.add<store_element<U64, U64>>(107);
  table.add(108, [](U64 size, U32 /*alignment*/) { return make<Bytes>(Buffer::zeroed(size)); });
  table.add(109, [](Bytes& source, U64 offset, U64 length, U32 /*alignment*/) {
    return make<Bytes>(Buffer::copy_of(source.buffer.slice(offset, length).bytes()));
  });
  table.add(110, [](Bytes& bytes) -> U64 { return bytes.buffer.size(); });
  table.add(111, [](Bytes& source, U64 from, Bytes& target, U64 to, U64 length) {
    target.buffer.write(to, source.buffer.slice(from, length).bytes());
  });
  table.add(112, [](Bytes& a, U64 a_offset, Bytes& b, U64 b_offset, U64 length) {
    return std::ranges::equal(a.buffer.slice(a_offset, length).bytes(),
                              b.buffer.slice(b_offset, length).bytes());
  });
  table.add<fill_elements<std::uint8_t, U32>>(113);
  table.add<fill_elements<std::uint16_t, U32>>(114);
  table.add<fill_elements<U32, U32>>(115);
  table.add<fill_elements<U64, U64>>(116);
  operations.f32.add<load_element<U32, U32>>(51);
  operations.f32.add<store_element<U32, U32>>(52);
  operations.f32.add<fill_elements<U32, U32>>(53);
}

}  // namespace

void add_storage_operations(Operations& operations) {
  add_globals<U32>(operations.core, 0);
  add_globals<U64>(operations.core, 4);
  add_globals<U32>(operations.f32, 0);
  add_references(operations.core);
  add_lists(operations);
  add_byte_buffers(operations);
}

}  // namespace M::GraphRT
