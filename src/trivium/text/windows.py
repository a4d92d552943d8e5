"""Overlapping windows over a sequence that is too long for a network."""


def windows(length: int, size: int, overlap: int) -> list[range]:
    """Windows of `size` that cover range(length). They overlap by at most half their size."""
    overlap = min(overlap, size // 2)
    starts = range(0, max(length - overlap, 1), size - overlap)
    return [range(start, min(start + size, length)) for start in starts]
