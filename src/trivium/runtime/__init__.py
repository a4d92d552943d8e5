"""Running a network: device, precision, calibration, streams and the `transformers` adapter."""
