// Takes UTF-8 text, and gives its token ids as a JSON array.

#include <span>
#include <string>

#include <mln/sdk/orchestration.hpp>
#include <tokenizer/tokenizer.hpp>

struct Tokenize : Mln::Sdk::Orchestration {
  Mln::Buffer forward(Mln::Runtime::Session& /*session*/, Mln::Buffer input) override {
    std::string text(input.size(), '\0');
    input.read(std::as_writable_bytes(std::span(text)));

    std::string json = "[";
    for (const Tokenizers::TokenId id : Tokenizers::Tokenizer("tokenizer.json").encode(text)) {
      if (json.size() > 1) json += ", ";
      json += std::to_string(id);
    }
    return Mln::Buffer(json + "]\n");
  }
};

ENTRYPOINT(Tokenize);
