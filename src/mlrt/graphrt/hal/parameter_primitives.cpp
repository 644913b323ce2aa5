#include "mlrt/graphrt/hal/primitives.hpp"

namespace M::GraphRT::Hal {
namespace {

template <typename T>
T entry(const Bytes& table, std::size_t index) {
  T value;
  table.buffer.read(index * sizeof value, {reinterpret_cast<std::uint8_t*>(&value), sizeof value});
  return value;
}

struct Piece {
  Buffer contents;
  std::uint64_t target_offset;
};

/// The parts of parameters that a call asks for. Entry `i` of `key_table` finds a name in
/// `key_text`, and entry `i` of `spans` says which of its bytes go where.
std::vector<Piece> requested_pieces(Host& host, const Bytes* scope, const Bytes& key_table,
                                    const Bytes& key_text, const Bytes& spans) {
  struct Key {
    std::uint32_t offset, length;
  };
  struct Span {
    std::uint64_t source_offset, target_offset, length;
  };
  std::vector<Piece> pieces;
  for (std::size_t i = 0; i < spans.buffer.size() / sizeof(Span); ++i) {
    const auto key = entry<Key>(key_table, i);
    const auto span = entry<Span>(spans, i);
    const Bytes name(key_text.buffer.slice(key.offset, key.length));
    pieces.push_back({host.shared().parameter(scope != nullptr ? scope->text() : "", name.text(),
                                              span.source_offset, span.length),
                      span.target_offset});
  }
  return pieces;
}

Ref<List> load(Host& host, DeviceHandle&, Affinity, Fence* wait, Fence* signal, Bytes* scope,
               Affinity, MemoryTypes, Usage usage, Bytes& key_table, Bytes& key_text,
               Bytes& spans) {
  auto buffers = make<List>();
  for (const Piece& piece : requested_pieces(host, scope, key_table, key_text, spans)) {
    const auto buffer = initialized_buffer(host, piece.contents, /*never_changes=*/true, usage);
    buffers->elements.push_back({.object = buffer.get()});
  }
  host.order(wait, signal);
  return buffers;
}

void gather(Host& host, DeviceHandle&, Affinity, Fence* wait, Fence* signal, Bytes* scope,
            DeviceBuffer& target, Bytes& key_table, Bytes& key_text, Bytes& spans) {
  host.wait_for_all();
  for (const Piece& piece : requested_pieces(host, scope, key_table, key_text, spans)) {
    host.shared().loader().load(piece.contents,
                                target.buffer.slice(piece.target_offset, piece.contents.size()));
  }
  host.order(wait, signal);
}

}  // namespace

void add_parameter_primitives(PrimitiveRegistry& registry) {
  registry.add<gather>("io_parameters.gather");
  registry.add<load>("io_parameters.load");
}

}  // namespace M::GraphRT::Hal
