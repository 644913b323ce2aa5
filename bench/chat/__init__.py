"""SmolLM2-135M-Instruct at 8 bits, against llama.cpp."""
