// One process reads the prompt, and another generates the answer from the first one's KV cache:
//
//   disaggregated prefill chat.mln lo '{"prompt": "Once upon"}' | disaggregated decode chat.mln lo
//
// `chat.mln` is examples/chat, and `lo` is the network interface. Only the request and a ticket go
// through the pipe, which may as well be `ssh`. The cache goes over NIXL.

#include <cstdint>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include <mln/runtime/state_transfer.hpp>

namespace {

constexpr double kSeconds = 60;

void prefill(Mln::Runtime::Session& session, const Mln::TransferOptions& options,
             const nlohmann::json& request) {
  if (!request.contains("prompt") && !request.contains("messages")) {
    // A `turn` would be added to the conversation twice.
    throw std::runtime_error("error: the request needs `prompt` or `messages`");
  }
  nlohmann::json first_token = request;
  first_token["max_tokens"] = 1;
  session.invoke(Mln::Buffer(first_token.dump()), {});

  Mln::StateOffer offer(session, options);
  std::cout << offer.ticket() << '\n' << request << '\n' << std::flush;
  if (!offer.wait_until_received(kSeconds))
    throw std::runtime_error("error: nobody took the cache");
}

void decode(Mln::Runtime::Session& session, const Mln::TransferOptions& options) {
  std::string ticket;
  std::string request;
  std::getline(std::getline(std::cin, ticket), request);
  Mln::receive_state(session, ticket, kSeconds, options);

  // The model runs only on the tokens that its cache lacks.
  session.invoke(Mln::Buffer(request), [](std::span<const std::uint8_t> text) {
    std::cout << std::string(text.begin(), text.end()) << std::flush;
  });
}

}  // namespace

int main(int count, char** values) try {
  const std::vector<std::string> arguments(values, values + count);
  const bool prefills = count == 5 && arguments[1] == "prefill";
  if (!prefills && !(count == 4 && arguments[1] == "decode")) {
    std::cerr << "usage: disaggregated prefill <chat.mln> <interface> <request>\n"
                 "       disaggregated decode <chat.mln> <interface>\n";
    return 2;
  }
  auto session = Mln::Runtime().session();
  session.load(arguments[2]);
  const Mln::TransferOptions options{.network_interface = arguments[3]};
  if (prefills) {
    prefill(session, options, nlohmann::json::parse(arguments[4]));
  } else {
    decode(session, options);
  }
  for (const auto& route : session.routes()) {
    std::cerr << arguments[1] << ": " << route.invocations << " calls of the model\n";
  }
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
