// The peer's side of the chat benchmark. peer.py compiles it, once llama.cpp is installed.

#include <ggml-cpu.h>
#include <llama-cpp.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <stdexcept>
#include <vector>

#include "engine.hpp"

namespace Bench {
namespace {

using Tokens = std::span<const llama_token>;

void require(bool succeeded, const char* action) {
  if (!succeeded) throw std::runtime_error(std::string("llama.cpp cannot ") + action);
}

class LlamaCppEngine final : public Engine {
 public:
  LlamaCppEngine(const char* gguf, int threads, int context, bool flash_attention) {
    model_.reset(llama_model_load_from_file(gguf, llama_model_default_params()));
    require(model_ != nullptr, "load the model");
    vocabulary_ = llama_model_get_vocab(model_.get());

    auto settings = llama_context_default_params();
    settings.n_ctx = context;
    settings.n_threads = settings.n_threads_batch = threads;
    settings.flash_attn_type =
        flash_attention ? LLAMA_FLASH_ATTN_TYPE_ENABLED : LLAMA_FLASH_ATTN_TYPE_DISABLED;
    context_.reset(llama_init_from_model(model_.get(), settings));
    require(context_ != nullptr, "create a context");
    batch_.reset(llama_batch_ext_init(context_.get()));

    // Without a pool, llama.cpp makes one for every call; its own tools attach one.
    auto pool_settings = ggml_threadpool_params_default(threads);
    pool_.reset(ggml_threadpool_new(&pool_settings));
    llama_attach_threadpool(context_.get(), pool_.get(), pool_.get());

    // A chain keeps its list of candidates between tokens, and a bare sampler does not.
    sampler_.reset(llama_sampler_chain_init(llama_sampler_chain_default_params()));
    llama_sampler_chain_add(sampler_.get(), llama_sampler_init_greedy());
  }

  std::string description() const override { return llama_print_system_info(); }
  std::uint32_t context() const override { return llama_n_ctx(context_.get()); }
  std::optional<std::size_t> count_tokens(std::string_view text) const override {
    return tokenize(text).size();
  }

  void generate(const Request& request, const OnChunk& on_chunk) override {
    const auto prompt = tokenize(request.prompt);
    require(!prompt.empty(), "continue an empty prompt");
    // The last token always runs, for its logits.
    const auto differs =
        std::mismatch(prompt.begin(), prompt.end() - 1, cached_.begin(), cached_.end()).first;
    truncate(differs - prompt.begin());
    append({differs, prompt.end()}, nullptr);
    for (int count = 1; count <= request.max_tokens; ++count) {
      const llama_token token = llama_sampler_sample(sampler_.get(), context_.get(), -1);
      std::array<char, 256> piece;
      const int size = llama_token_to_piece(vocabulary_, token, piece.data(), piece.size(),
                                            /*lstrip=*/0, /*special=*/false);
      require(size >= 0, "decode a token");
      on_chunk({piece.data(), static_cast<std::size_t>(size)});
      if (count < request.max_tokens) append({&token, 1}, nullptr);
    }
  }

  void score(Tokens tokens, const OnLogits& on_logits) override {
    truncate(0);
    append(tokens, on_logits);
  }

 private:
  std::vector<llama_token> tokenize(std::string_view text) const {
    std::vector<llama_token> tokens(text.size() + 2);
    const int count = llama_tokenize(vocabulary_, text.data(), text.size(), tokens.data(),
                                     tokens.size(), /*add_special=*/true, /*parse_special=*/true);
    require(count >= 0, "tokenize the prompt");
    tokens.resize(count);
    return tokens;
  }

  void truncate(std::size_t length) {
    require(llama_memory_seq_rm(llama_get_memory(context_.get()), 0, length, -1), "cut its cache");
    cached_.resize(length);
  }

  /// Computes the logits of every token if `on_logits` is set, and else of the last alone.
  void append(Tokens tokens, const OnLogits& on_logits) {
    while (!tokens.empty()) {
      const int count = std::min<std::size_t>(tokens.size(), llama_n_ubatch(context_.get()));
      llama_batch_ext_clear(batch_.get());
      for (int index = 0; index < count; ++index) {
        const llama_pos position = cached_.size();
        const bool is_last = index + 1 == std::ssize(tokens);
        require(llama_batch_ext_add_token(batch_.get(), 0, tokens[index]) == index, "add a token");
        llama_batch_ext_set_pos(batch_.get(), index, &position);
        llama_batch_ext_set_output_logits(batch_.get(), index, on_logits || is_last);
        cached_.push_back(tokens[index]);
      }
      require(llama_process(context_.get(), LLAMA_PROCESS_TYPE_DECODE, batch_.get()) == 0,
              "run the model");
      for (int index = 0; on_logits && index < count; ++index) {
        const std::size_t size = llama_vocab_n_tokens(vocabulary_);
        on_logits({llama_get_logits_ith(context_.get(), index), size});
      }
      tokens = tokens.subspan(count);
    }
  }

  std::unique_ptr<ggml_threadpool, void (*)(ggml_threadpool*)> pool_{nullptr, ggml_threadpool_free};
  llama_model_ptr model_;
  const llama_vocab* vocabulary_ = nullptr;
  llama_context_ptr context_;
  llama_batch_ext_ptr batch_;
  llama_sampler_ptr sampler_;
  std::vector<llama_token> cached_;
};

void print_errors(ggml_log_level level, const char* text, void*) {
  if (level == GGML_LOG_LEVEL_ERROR) std::fputs(text, stderr);
}

}  // namespace

std::unique_ptr<Engine> open_engine(std::span<char* const> arguments) {
  if (arguments.size() != 4) {
    throw std::invalid_argument("expected <model.gguf> <threads> <context> <flash attention: 0|1>");
  }
  llama_log_set(print_errors, nullptr);
  llama_backend_init();
  return std::make_unique<LlamaCppEngine>(arguments[0], std::stoi(arguments[1]),
                                          std::stoi(arguments[2]), std::stoi(arguments[3]) != 0);
}

}  // namespace Bench
