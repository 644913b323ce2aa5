// mojo_host <tally.so> <number>...
//
// Passes one Mojo value to Mojo and back for each number, and prints what happens to it. Mojo
// raises for a negative number, and C++ throws for 0.

#include <dlfcn.h>

#include <cstdint>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>

#include <mlrt/mojo_value.hpp>

int main(int count, char** arguments) {
  void* library = dlopen(arguments[1], RTLD_NOW);
  if (library == nullptr) {
    std::cerr << dlerror() << '\n';
    return 1;
  }
  const auto create = reinterpret_cast<void* (*)(std::int64_t*)>(dlsym(library, "tally_create"));
  const auto add = reinterpret_cast<void* (*)(void*, std::int64_t)>(dlsym(library, "tally_add"));
  const auto sum = reinterpret_cast<std::int64_t (*)(void*)>(dlsym(library, "tally_sum"));
  const auto destroy = reinterpret_cast<M::MojoValue::Destructor>(dlsym(library, "tally_destroy"));

  std::int64_t destroyed = 0;
  try {
    M::MojoValue tally = M::MojoValue::adopt(create(&destroyed), destroy);
    for (const char* text : std::span(arguments, count).subspan(2)) {
      const std::int64_t number = std::stoll(text);
      if (number == 0) throw std::runtime_error("C++ threw");
      tally = M::MojoValue::adopt(add(tally.release(), number), destroy);
      if (!tally) throw std::runtime_error("Mojo raised");
      std::cout << "sum " << sum(tally.get()) << ", destroyed " << destroyed << '\n';
    }
  } catch (const std::runtime_error& failure) {
    std::cout << failure.what() << '\n';
  }
  std::cout << "destroyed " << destroyed << '\n';
}
