"""The `compute` command."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from blitd.kernels.blits.conversion import Conversion, Step
from blitd.kernels.programs.compute import Compute, Outline, SourceImage
from blitd.language.compiler import Bound, Program, compile_program
from blitd.language.mistakes import Effort, Misfit
from blitd.language.primitives import DTYPES
from blitd.language.signature import Destination, Signature
from blitd.language.tree import Access, Kind
from blitd.language.trips import Numbers
from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Filter, Transfer
from blitd.model.images.formats import FORMATS, Number
from blitd.model.images.image import Image
from blitd.model.limits import Limits
from blitd.model.programs.requests import ComputeCommand
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.scope import Scope
from blitd.plan.blits.conversion import plan_conversion
from blitd.plan.images.selection import Selection
from blitd.plan.programs.arguments import Arguments
from blitd.plan.textures.source import texture_unit

_EFFORT_PER_STEP = 16
"""A batch's programs may cost the host this many times `max_program_steps`."""


class _Programs:
    """Those of one batch. What its commands repeat costs nothing more."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._effort = Effort(
            _EFFORT_PER_STEP * limits.max_program_steps, "checking the batch's programs"
        )
        self._compiled: dict[Hashable, Program] = {}
        self._bound: dict[Hashable, Bound] = {}

    def compiled(self, code: str, signature: Signature) -> Program:
        if (key := (code, signature)) not in self._compiled:
            self._compiled[key] = compile_program(code, signature, self._limits)
            self._effort.spend(self._compiled[key].effort)
        return self._compiled[key]

    def bound(self, program: Program, numbers: Numbers) -> Bound:
        # As text, since 0.0 equals -0.0.
        if (key := (program, repr(numbers))) not in self._bound:
            self._bound[key] = program.bind(numbers, self._limits, self._effort)
        return self._bound[key]


def plan_compute(plan: Plan, scope: Scope, command: ComputeCommand) -> None:
    dst = scope.select(command.dst, "dst")
    arguments, format = Arguments(scope, command.args, dst), dst.image.format
    counts_codes = command.stored and format.is_normalized
    destination = Destination(
        len(dst.image.geometry.axes),
        takes_ints=format.is_integer,
        opaque=format.greatest_code("a") if counts_codes else 1,
    )
    programs: _Programs = plan.shared.setdefault(_Programs, _Programs(plan.limits))
    try:
        program = programs.compiled(command.code, Signature(tuple(arguments.types()), destination))
    except Misfit as misfit:
        extent = arguments.images[misfit.argument].texels.extent
        raise misfit.explained(extent, dst.texels.extent) from None
    words, cost = programs.bound(program, arguments.uniforms(list(program.tables)))
    conversion = _conversion(dst.image, command, gives_ints=program.gives_ints)
    images = [
        _source_image(plan, arguments.images[name], accesses, dst, f"image-{number}")
        for number, (name, accesses) in enumerate(program.images.items())
    ]
    textures = [
        texture_unit(plan, arguments.textures[name], dst.texels.region, f"texture-{number}")
        for number, name in enumerate(program.textures)
    ]
    plan.add(
        Compute(
            Outline(program.text, program.lines, program.loops > 0, program.has_branches),
            words,
            cost.steps,
            cost.load,
            tuple(images),
            tuple(textures),
            _staged_tables(plan, program.tables, arguments.tables),
            dst.texels,
            conversion,
            counts_codes,
        )
    )


def _source_image(
    plan: Plan, src: Selection, accesses: set[Access], dst: Selection, purpose: str
) -> SourceImage:
    is_read_elsewhere = accesses != {Access.HERE}
    # A texel that is read only where it is written needs no copy.
    if is_read_elsewhere or src.texels != dst.texels:
        src = src._replace(
            texels=plan.read_texels_first([src.texels], dst.texels.region, purpose)[0]
        )
    decodes = src.image.transfer is Transfer.SRGB and dst.image.transfer is not Transfer.DATA
    return SourceImage(src.texels, decodes, Access.HERE in accesses, is_read_elsewhere)


def _staged_tables(
    plan: Plan, kinds: Mapping[str, Kind], tables: Mapping[str, Sequence[float]]
) -> str | None:
    with np.errstate(over="ignore"):
        words = [
            np.array(tables[name], DTYPES[max(kind, Kind.INT)]).view(np.uint32)
            for name, kind in kinds.items()
        ]
    return plan.constant(np.concatenate(words)) if words else None


def _conversion(dst: Image, command: ComputeCommand, *, gives_ints: bool) -> Conversion:
    """From the result, which has the destination's own kind of alpha."""
    format = "rgba_float32"
    if gives_ints:
        takes_bits = (dst.format.type.number, dst.format.type.size) == (Number.UINT, 4)
        format = "rgba_uint32" if takes_bits else "rgba_sint32"
    transfer = Transfer.DATA if command.stored else Transfer.LINEAR
    result = replace(dst, format=FORMATS[format], transfer=transfer)
    options = BlitOptions(blend=command.blend, channels=command.channels)
    conversion = plan_conversion(result, dst, options, Filter.NEAREST)
    return (
        conversion._replace(steps=conversion.steps & ~Step.LUMA) if command.stored else conversion
    )
