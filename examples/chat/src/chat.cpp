#include <llama/chat.hpp>
#include <mln/sdk/native.hpp>

ENTRYPOINT(Llama::Chat);
