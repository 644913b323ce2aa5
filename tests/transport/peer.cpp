// One Session behind the C interface, for the Python tests. It answers each line of standard input
// with one: `ok` and any result, or the code of the failure. For loopback, give no interface.
//
//   load <artifact>      set <name> <file>    save <file>    cancel-when-file <file>
//   offer [interface]    wait <seconds>       withdraw       receive <ticket> <seconds> [interface]

#include <mln/c/runtime.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <thread>
#include <utility>

namespace {

const char* or_null(const std::string& text) {
  return text.empty() ? nullptr : text.c_str();
}

mln_status_t set_state(mln_session_t* session, const std::string& name, const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path).rdbuf();
  mln_buffer_t* value = nullptr;
  mln_buffer_create_from(contents.view().data(), contents.view().size(), nullptr, nullptr, 0,
                         &value);
  const mln_status_t status = mln_session_set_state(session, name.c_str(), value);
  mln_buffer_destroy(value);
  return status;
}

void cancel_when_file(const std::stop_token& stop, mln_session_t* session,
                      const std::string& path) {
  while (!stop.stop_requested() && !std::filesystem::exists(path)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  mln_session_cancel(session);
}

void serve(mln_session_t* session) {
  mln_state_offer_t* offer = nullptr;
  std::jthread canceller;
  for (std::string line; std::getline(std::cin, line);) {
    std::string command, first, second, third, result;
    std::istringstream(line) >> command >> first >> second >> third;
    mln_status_t status = MLN_STATUS_OK;
    if (command == "load") {
      status = mln_session_load(session, first.c_str());
    } else if (command == "save") {
      status = mln_session_save_state_file(session, first.c_str());
    } else if (command == "set") {
      status = set_state(session, first, second);
    } else if (command == "offer") {
      mln_state_offer_destroy(offer);
      status = mln_session_offer_state(session, nullptr, or_null(first), &offer);
      if (offer != nullptr) result = mln_state_offer_ticket(offer);
    } else if (command == "wait") {
      int received = 0;
      status = mln_state_offer_wait(offer, std::stod(first), &received);
      result = received != 0 ? "received" : "waiting";
    } else if (command == "withdraw") {
      mln_state_offer_destroy(std::exchange(offer, nullptr));
    } else if (command == "cancel-when-file") {
      canceller = std::jthread(cancel_when_file, session, first);
    } else {
      status = mln_session_receive_state(session, first.c_str(), std::stod(second), nullptr,
                                         or_null(third));
    }
    std::cout << (status == MLN_STATUS_OK ? "ok" : mln_last_diagnostic()->code) << ' ' << result
              << '\n'
              << std::flush;
  }
  mln_state_offer_destroy(offer);
}

}  // namespace

int main() {
  mln_runtime_t* runtime = nullptr;
  mln_session_t* session = nullptr;
  if (mln_runtime_create(&runtime) != MLN_STATUS_OK) return 1;
  if (mln_session_create(runtime, &session) != MLN_STATUS_OK) return 1;
  serve(session);
  mln_session_destroy(session);
  mln_runtime_destroy(runtime);
}
