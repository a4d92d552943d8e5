"""Text on its way to and from a network: tokenizers, words, sentences, windows, packing."""
