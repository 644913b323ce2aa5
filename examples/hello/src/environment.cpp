// Native: reads the environment, which the orchestration's sandbox cannot see.

#include <cstdlib>
#include <string>

#include <mln/sdk/native.hpp>

PUBLISH(environment, greeting, std::string) {
  const char* chosen = std::getenv("GREETING");
  return chosen != nullptr ? chosen : "Hello";
}
