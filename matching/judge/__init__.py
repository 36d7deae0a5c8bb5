"""Ask a language model about the candidates."""
