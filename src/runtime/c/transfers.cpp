#include <mln/runtime/state_transfer.hpp>

#include "runtime/c/session_call.hpp"

using namespace Mln;
using namespace Mln::C;

struct mln_state_offer_t {
  StateOffer offer;
};

namespace {

TransferOptions transfer_options(const char* library, const char* network_interface) {
  return {.library = library != nullptr ? library : "",
          .network_interface = network_interface != nullptr ? network_interface : ""};
}

}  // namespace

mln_status_t mln_session_offer_state(mln_session_t* session, const char* library,
                                     const char* network_interface, mln_state_offer_t** out) {
  return guarded(__func__, [&] {
    auto& result = out_parameter(out);
    with_session(session, [&](Session& self) {
      result =
          new mln_state_offer_t{StateOffer(self, transfer_options(library, network_interface))};
    });
  });
}

const char* mln_state_offer_ticket(const mln_state_offer_t* offer) {
  return offer != nullptr ? offer->offer.ticket().c_str() : nullptr;
}

mln_status_t mln_state_offer_wait(mln_state_offer_t* offer, double seconds, int* out) {
  return guarded(__func__, [&] {
    auto& result = out_parameter(out);
    result = required(offer, "offer")->offer.wait_until_received(seconds) ? 1 : 0;
  });
}

void mln_state_offer_destroy(mln_state_offer_t* offer) {
  delete offer;
}

mln_status_t mln_session_receive_state(mln_session_t* session, const char* ticket, double seconds,
                                       const char* library, const char* network_interface) {
  return session_call(__func__, session, [&](Session& self) {
    receive_state(self, required(ticket, "ticket"), seconds,
                  transfer_options(library, network_interface));
  });
}
