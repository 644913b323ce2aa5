// An entrypoint for each limit that applies during a call.

#include <cstdint>
#include <string>
#include <vector>

#include <image/image.hpp>
#include <mln/sdk/orchestration.hpp>
#include <mln/sdk/text.hpp>
#include <mln/sdk/text_request.hpp>

namespace {

using Mln::Buffer;
using Session = Mln::Runtime::Session;

std::size_t number_in(const Buffer& input) {
  return std::stoul(Mln::Sdk::read_text(input));
}

struct App : Mln::Sdk::Orchestration {
  Buffer forward(Session& /*session*/, Buffer input) override { return input; }

  Buffer image(Session& /*session*/, const Buffer& file) {
    return Buffer(Mln::message("{}", Image::decode(file).shape()));
  }

  Buffer request(Session& /*session*/, const Buffer& input) {
    Mln::Sdk::TextField text{"text"};
    Mln::Sdk::read_request(Mln::Sdk::read_text(input), {&text}, "");
    return {};
  }

  Buffer rank(Session& /*session*/, const Buffer& input) {
    const Buffer made(1, std::vector<std::int64_t>(number_in(input), 1));
    return Buffer(Mln::message("rank {}", made.shape().size()));
  }

  Buffer allocate(Session& /*session*/, const Buffer& input) {
    const std::size_t size = number_in(input);
    volatile char* bytes = new char[size];
    bytes[size - 1] = 1;
    delete[] bytes;
    return Buffer("allocated");
  }
};

}  // namespace

ENTRYPOINTS(App, image, request, rank, allocate);
