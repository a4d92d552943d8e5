"""Documents whose structure must survive translation."""
