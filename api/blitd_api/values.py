"""Answers with many points' values."""

import json
import re
from typing import Any

from fastapi import Response
from numpy.typing import NDArray

from blitd.plan.textures.points import FEW_POINTS
from blitd.runtime.call import Call
from blitd_api.bodies import SMALL_BODY_BYTES

_NOT_FINITE = re.compile(r"NaN|-?Infinity")
_POINTS_AT_ONCE = 1 << 16


async def values_answer(call: Call, values: NDArray[Any]) -> Response:
    """Text takes many times the values' bytes, so a long one is counted while it grows."""
    pieces = []
    for at in range(0, len(values), _POINTS_AT_ONCE):
        some = values[at : at + _POINTS_AT_ONCE]
        pieces.append(piece := await call.planned(len(some) > FEW_POINTS, _as_rows, some))
        if len(piece) > SMALL_BODY_BYTES:
            call.caller.in_flight.add(len(piece))
    return Response(b'{"values":[%b]}' % b",".join(pieces), media_type="application/json")


def _as_rows(values: NDArray[Any]) -> bytes:
    """A few rows at a time, since no other thread runs during one call of the encoder."""
    parts = (
        json.dumps(values[at : at + FEW_POINTS].tolist(), separators=(",", ":"))[1:-1]
        for at in range(0, len(values), FEW_POINTS)
    )
    return b",".join(_NOT_FINITE.sub(r'"\g<0>"', part).encode() for part in parts)
