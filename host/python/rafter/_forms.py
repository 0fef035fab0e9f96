"""How an array lies in memory, whichever library it is of."""

from typing import NamedTuple

Order = tuple[int, ...]  # its axes, from the one with the longest stride


def dense_strides(shape: tuple[int, ...], order: Order, item: int) -> tuple[int, ...]:
    strides = [0] * len(shape)
    for axis in reversed(order):
        strides[axis] = item
        item *= max(shape[axis], 1)
    return tuple(strides)


class Form(NamedTuple):
    type_name: str
    item_bytes: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    place: int
    is_aligned: bool  # as kernels need it; any array on the host is

    def is_dense(self, order: Order) -> bool:
        """Along those axes, which may be only some."""
        dense = dense_strides(self.shape, order, self.item_bytes)
        return 0 in self.shape or all(
            self.shape[axis] == 1 or self.strides[axis] == dense[axis] for axis in order
        )
