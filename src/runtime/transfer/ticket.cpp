#include "runtime/transfer/ticket.hpp"

#include <algorithm>
#include <span>
#include <tuple>
#include <vector>

#include <sodium/utils.h>

#include <mln/error.hpp>
#include <mln/sdk/native/serialization.hpp>

#include "artifact/hash.hpp"

namespace Mln {
namespace {

constexpr Error kBadTicket{3096, "this is not the ticket of a state, or it is damaged"};
constexpr Error kLaterTicket{3094, "the ticket has version {}, and this Runtime reads {}"};

constexpr std::string_view kTicketMagic = "MLNOFFER";
constexpr std::uint32_t kTicketVersion = 1;
constexpr int kBase64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING;

using Fields = std::tuple<std::string, std::uint64_t, std::uint64_t, std::string>;

Package::Hash hash_of(std::span<const std::byte> bytes) {
  Package::Hasher hasher;
  hasher.add({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
  return hasher.finish();
}

[[noreturn]] void refuse_ticket() {
  raise(diagnostic(kBadTicket).with_help("pass the whole text that the offer gave"));
}

}  // namespace

Ticket Ticket::parse(std::string_view text) {
  std::string bytes(text.size(), '\0');
  std::size_t size = 0;
  if (sodium_base642bin(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), text.data(),
                        text.size(), " \t\r\n", &size, nullptr, kBase64) != 0 ||
      !bytes.starts_with(kTicketMagic) || size < kTicketMagic.size() + sizeof(Package::Hash)) {
    refuse_ticket();
  }
  // UCX does not check what it parses, so damage must stop here.
  const auto whole = std::as_bytes(std::span(bytes)).first(size);
  const auto hashed = whole.first(size - sizeof(Package::Hash));
  const Package::Hash hash = hash_of(hashed);
  if (!std::ranges::equal(std::as_bytes(std::span(hash)), whole.last(hash.size()))) refuse_ticket();

  Sdk::Native::Argument<void>::Reader reader(hashed.subspan(kTicketMagic.size()));
  if (const auto version = reader.read<std::uint32_t>(); version > kTicketVersion) {
    raise(diagnostic(kLaterTicket, version, kTicketVersion).with_help("upgrade the Runtime"));
  }
  Ticket ticket;
  std::tie(ticket.metadata, ticket.address, ticket.size, ticket.state_hash) = reader.read<Fields>();
  return ticket;
}

std::string Ticket::text() const {
  Sdk::Native::Return<void>::Writer writer;
  writer.write(kTicketMagic);
  writer.write(kTicketVersion);
  writer.write(Fields(metadata, address, size, state_hash));
  const Package::Hash hash = hash_of(writer.bytes());
  writer.write(std::as_bytes(std::span<const std::uint8_t>(hash)));
  std::vector<char> text(sodium_base64_encoded_len(writer.size(), kBase64));
  return sodium_bin2base64(text.data(), text.size(),
                           reinterpret_cast<const unsigned char*>(writer.bytes().data()),
                           writer.size(), kBase64);
}

}  // namespace Mln
