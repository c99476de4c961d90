"""Checks a sampler's settings."""

from dataclasses import fields

from blitd.model.choices import Address
from blitd.model.errors import BlitError, Code
from blitd.model.textures.descriptors import Sampler
from blitd.model.textures.requests import SamplerSettings
from blitd.plan.blits.colors import as_color


def by_axis(address: Address | list[Address]) -> tuple[Address, ...]:
    if isinstance(address, Address):
        return (address,) * 3
    return (*address, *[Address.CLAMP_TO_EDGE] * (3 - len(address)))


def plan_sampler(settings: SamplerSettings, base: Sampler | None = None) -> Sampler:
    """With a `base`, the settings that the client did not give are taken from it."""
    values = {field.name: getattr(settings, field.name) for field in fields(Sampler)}
    values["address"] = by_axis(settings.address)
    values["border_color"] = settings.border_color and as_color(settings.border_color)
    values["seamless"] = settings.seamless is not False
    if base is not None:
        values |= {
            name: old for name, old in vars(base).items() if name not in settings.model_fields_set
        }
    sampler = Sampler(**values)
    for mode in sampler.address:
        if mode.repeats and not sampler.normalized:
            raise unsupported("address", f"{mode} needs normalized coordinates")
    if sampler.max_lod is not None and sampler.max_lod < sampler.min_lod:
        detail = f"max_lod is {sampler.max_lod:g}, below the min_lod of {sampler.min_lod:g}"
        raise unsupported("max_lod", detail)
    return sampler


def unsupported(field: str, detail: str) -> BlitError:
    return BlitError(Code.SAMPLER_UNSUPPORTED, detail, field)
