"""Reading and writing files: lines, JSON, atomic writes and the cache folder."""
