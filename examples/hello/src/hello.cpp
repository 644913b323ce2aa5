// Orchestration: asks the provider for a greeting, and has the graph shout it.

#include <span>
#include <string>

#include <mln/sdk/orchestration.hpp>

IMPORT(environment, greeting, std::string());

struct Hello : Mln::Sdk::Orchestration {
  Mln::Buffer forward(Mln::Runtime::Session& session, Mln::Buffer input) override {
    std::string who(input.size(), '\0');
    input.read(std::as_writable_bytes(std::span(who)));
    if (who.ends_with('\n')) who.pop_back();
    if (who.empty()) who = "world";

    return session.invoke("shout.forward", Mln::Buffer(greeting() + ", " + who + "!\n"));
  }
};

ENTRYPOINT(Hello);
