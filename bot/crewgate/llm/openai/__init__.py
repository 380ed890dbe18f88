"""Servers that speak OpenAI's chat protocol, such as llama.cpp and vLLM."""
