"""The answers of requests that take effect, which are the same the first time and on a repeat."""

from fastapi import Response

from blitd.model.batches.records import Reply
from blitd.model.handles.handle import Handle, Kind
from blitd.runtime.download import Download
from blitd_api.answers import server_timing, streamed
from blitd_api.descriptions.handles import BufferInfo, HandleInfo, ImageInfo
from blitd_api.descriptions.jobs import BlitsInfo, JobInfo
from blitd_api.descriptions.shared_surfaces import SharedSurfaceInfo
from blitd_api.descriptions.sources import SourceInfo
from blitd_api.descriptions.textures import SamplerInfo, SurfaceInfo, TextureInfo, TextureRefInfo

Effect = Handle | Download | Reply
"""A new handle, a batch's result, or the figures of one that has none."""

INFOS: dict[Kind, type[HandleInfo]] = {
    Kind.BUFFER: BufferInfo,
    Kind.IMAGE: ImageInfo,
    Kind.SOURCE: SourceInfo,
    Kind.SAMPLER: SamplerInfo,
    Kind.TEXTURE: TextureInfo,
    Kind.TEXTURE_REF: TextureRefInfo,
    Kind.SURFACE: SurfaceInfo,
    Kind.SHARED_SURFACE: SharedSurfaceInfo,
    Kind.JOB: JobInfo,
}


def collection(kind: Kind) -> str:
    return f"/v1/{kind.noun.replace(' ', '-')}s"


def answer(effect: Effect) -> Response:
    if isinstance(effect, Download):
        return streamed(effect)
    if isinstance(effect, Handle):
        headers = {"Location": f"{collection(effect.kind)}/{effect.id}"}
        if effect.kind is Kind.JOB:
            headers["Preference-Applied"] = "respond-async"
        body = INFOS[effect.kind].of(effect).model_dump_json()
        return Response(body, 202 if effect.kind is Kind.JOB else 201, headers, "application/json")
    if effect.commands is None:
        return Response(status_code=204)
    body = BlitsInfo(commands=effect.commands, device_ms=effect.device_ms).model_dump_json()
    timing = server_timing(effect.queue_ms, effect.device_ms, effect.codec_ms, effect.build_ms)
    return Response(body, 200, timing, "application/json")
