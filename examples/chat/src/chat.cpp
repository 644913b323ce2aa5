#include <llama/chat.hpp>

ENTRYPOINT(Llama::Chat);
