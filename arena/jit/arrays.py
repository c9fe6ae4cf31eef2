"""Two steps in making an array, as plain instructions.

numba writes them in Python, so each process would compile them, and each caller would optimize them again.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext


def call_helper(context: Any, builder: Any, helper: Any, signature: Any, args: Any, locals: Any = None) -> Any:
    """In place of numba's `compile_internal`."""
    name = f"{helper.__module__}.{helper.__name__}"
    if name == "numba.np.npyimpl._broadcast_onto":
        return _broadcast(builder, *args)
    if name == "numba.np.arrayobj._call_allocator" and signature.args[0].instance_type is types.Array:
        return context.nrt.meminfo_alloc_aligned(builder, *args[1:])
    return BaseContext.compile_internal(context, builder, helper, signature, args, locals)


def _broadcast(builder: Any, rank: Any, shape: Any, results_rank: Any, results_shape: Any) -> Any:
    """Widen a result's shape to hold an operand's. The answer is the result's rank, or 0 if the two do not fit."""
    answer, one = results_rank, cgutils.intp_t(1)
    for axis in range(rank.constant):
        place = cgutils.gep_inbounds(builder, results_shape, results_rank.constant - rank.constant + axis)
        old, own = builder.load(place), builder.load(cgutils.gep_inbounds(builder, shape, axis))
        builder.store(new := builder.select(builder.icmp_signed("==", old, one), own, old), place)
        fits = builder.or_(builder.icmp_signed("==", own, new), builder.icmp_signed("==", own, one))
        answer = builder.select(fits, answer, cgutils.intp_t(0))
    return answer
