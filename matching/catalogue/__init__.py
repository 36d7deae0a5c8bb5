"""Finding dreams: by words, by meaning and by filter."""
