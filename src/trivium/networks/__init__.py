"""The networks, each written once against `ops`."""
