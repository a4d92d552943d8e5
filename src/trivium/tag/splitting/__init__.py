"""Splitting raw text into sentences and words the way that a treebank does."""
