"""The operations for CPU inference: int8 matrix products with fused Numba kernels between them."""
