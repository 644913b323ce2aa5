// An input is a saved state, or the bytes of a ticket for one, without the hash that ends either.

#include <string>

#include <sodium/utils.h>

#include "fuzz/harness.hpp"
#include "fuzz/samples.hpp"
#include "runtime/state/saved.hpp"
#include "runtime/transfer/ticket.hpp"

namespace Fuzz {
namespace {

/// A state may be of any size, and costs nothing until it is read.
constexpr std::uint64_t kMostBytesToSave = 1 << 20;

std::string saved(const M::StateContext& states) {
  std::string bytes;
  Mln::SavedState(states, sample_artifacts()).write([&](std::uint64_t offset, Bytes piece) {
    require(offset == bytes.size(), "the pieces follow each other");
    bytes += text_of(piece);
  });
  return bytes;
}

/// One state has the name and the size of one in the seeds, and so is restored in place.
M::StateContext used_states() {
  M::StateContext states;
  states.open("cache", 9000).bytes->write(4090, bytes_of("stale bytes"));
  return states;
}

bool restore(M::StateContext& states, Bytes bytes) {
  const auto read = [&] {
    Mln::restore_states(states, bytes, sample_artifacts());
    return true;
  };
  return accepted(read, {3093, 3094, 3095, 3510}).has_value();
}

void check_state(Bytes bytes) {
  static const std::string before = saved(used_states());
  M::StateContext states = used_states();
  if (!restore(states, bytes)) return require(saved(states) == before, "a refusal changes nothing");

  std::uint64_t total = 0;
  for (const auto& [name, namesakes] : states.states()) {
    for (const auto& [owner, state] : namesakes) total += state.bytes->size();
  }
  if (total > kMostBytesToSave) return;
  const std::string written = saved(states);
  for (const Bytes source : {bytes, bytes_of(written)}) {
    M::StateContext fresh;
    require(restore(fresh, source) && saved(fresh) == written,
            "a new Session gets the same states, also from what the first one saves");
  }
}

void check_ticket(Bytes bytes) {
  constexpr int kBase64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING;
  std::string digits(sodium_base64_encoded_len(bytes.size(), kBase64), '\0');
  const char* text =
      sodium_bin2base64(digits.data(), digits.size(), bytes.data(), bytes.size(), kBase64);
  const auto ticket = accepted([&] { return Mln::Ticket::parse(text); });
  require(!ticket || Mln::Ticket::parse(ticket->text()).text() == ticket->text(),
          "a written ticket reads back the same");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input = text_of({data, size});
  const std::string sealed = std::string(input).append(text_of(hash_of({data, size})));
  if (input.starts_with("MLNOFFER")) {
    check_ticket(bytes_of(sealed));
  } else {
    check_state(bytes_of(sealed));
  }
  return 0;
}

}  // namespace Fuzz
