"""A translator that starts from nothing: its vocabulary, its shape and its first weights."""
