"""Tagging words: parts of speech, named entities and the like."""
