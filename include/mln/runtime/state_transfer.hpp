#pragma once

// Moves a Session's states to another process over NIXL, which is opened only by these calls.
//
//   Mln::StateOffer offer(session);        // Send `offer.ticket()` over any channel, and there:
//   Mln::receive_state(session, ticket);
//
// While either side is at work, whoever can reach its network interface can read and write the
// memory of its process.

#include <memory>
#include <string>
#include <string_view>

#include <mln/runtime/runtime.hpp>

namespace Mln {

struct TransferOptions {
  /// The path of `libnixl_capi.so`. If empty, the dynamic loader looks for it.
  std::string library{};
  /// The one network device to use and to listen on, such as `eth0`. If empty, loopback.
  std::string network_interface{};
};

/// A copy of a Session's states, which other processes can fetch for as long as this lives. The
/// Session itself may go on, or end.
class StateOffer {
 public:
  /// Raises E3480 without NIXL, E3481 if it cannot use the interface, and E3055 during a call.
  explicit StateOffer(Runtime::Session& session, const TransferOptions& options = {});
  StateOffer(const StateOffer&) = delete;
  StateOffer& operator=(const StateOffer&) = delete;
  ~StateOffer();

  /// What `receive_state` needs: one line of letters, digits, `-` and `_`.
  [[nodiscard]] const std::string& ticket() const noexcept { return ticket_; }

  /// Waits for at most `seconds`, and tells whether any Session has taken the states.
  [[nodiscard]] bool wait_until_received(double seconds) const;

 private:
  class Sender;

  std::unique_ptr<Sender> sender_;
  std::string ticket_;
};

/// Fetches the states of an offer, and restores them with all the checks of `restore_state`. If it
/// throws, nothing changes. `Session::cancel` stops it.
///
/// Raises E3096 for a damaged ticket, E3482 or E3483 if the sender is gone, and E3097 if the states
/// have not arrived after `seconds`.
void receive_state(Runtime::Session& session, std::string_view ticket, double seconds = 30,
                   const TransferOptions& options = {});

}  // namespace Mln
