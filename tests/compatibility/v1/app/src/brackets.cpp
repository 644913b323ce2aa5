#include <mln/sdk/orchestration.hpp>

struct Brackets : Mln::Sdk::Orchestration {
  Mln::Buffer forward(Mln::Runtime::Session&, Mln::Buffer input) override {
    Mln::Buffer output(input.size() + 2);
    output.write_byte(0, '[');
    for (std::size_t i = 0; i < input.size(); ++i) output.write_byte(i + 1, input.byte_at(i));
    output.write_byte(input.size() + 1, ']');
    return output;
  }
};

ENTRYPOINT(Brackets);
