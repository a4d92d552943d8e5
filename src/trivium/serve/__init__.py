"""The HTTP server: one module for each protocol, and the web page."""
