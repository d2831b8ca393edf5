"""Makes a plan from a request."""

from collections.abc import Sequence

from vidstyle import hub
from vidstyle.media.window import Window
from vidstyle.moments import Moments
from vidstyle.pipeline.cutting import find_shots
from vidstyle.pipeline.plan import Plan, Shot
from vidstyle.pipeline.request import Request
from vidstyle.pipeline.source import Source
from vidstyle.pipeline.workshop import Workshop
from vidstyle.settings import Settings
from vidstyle.shots.search import shots_between


def make_plan(
    request: Request, shop: Workshop, for_mattes: bool = False, spans: Sequence[range] = ()
) -> Plan:
    """`spans` are the shots to plan, if not all that the request's frames lie in."""
    film = request.film
    paints = request.style and any(one.strength for one in request.looks.all)
    if not (paints or for_mattes):
        untouched = Shot(start=0, stop=len(film.frames), settings=Settings(strength=0))
        return Plan(Source(film, Window.whole(film)), [untouched], {}, {})
    fetch_models(request, shop, for_mattes)
    source, colors = Source.surveyed(film, shop)
    shots = list(map(request.shot, spans or shots_of(request, source, request.frames, shop)))
    plan = Plan(source, shots, {}, request.mattes_by_digest)
    return _for_painting(plan, colors, request, shop) if paints else plan


def fetch_models(request: Request, shop: Workshop, for_mattes: bool) -> None:
    """Those that a render needs, so that it fails before a fit rather than after it."""
    looks, folder = request.looks.all, request.settings.models
    if any(not one.matte and (for_mattes or one.mode != "global") for one in looks):
        hub.locate(hub.DINOV2, folder, shop.progress)
    if request.style and any(one.painter != "network" for one in looks):
        hub.locate(hub.RESNET18, folder, shop.progress)


def shots_of(request: Request, source: Source, frames: range, shop: Workshop) -> list[range]:
    if request.cuts is None:
        return find_shots(source, frames, shop)
    return shots_between(request.cuts, frames, len(request.film.frames))


def _for_painting(plan: Plan, colors: Moments, request: Request, shop: Workshop) -> Plan:
    from vidstyle.device import memory_checked
    from vidstyle.pipeline.fitting import with_styles
    from vidstyle.pipeline.measuring import measured

    with memory_checked():
        return with_styles(measured(plan, colors, request.settings, shop), request, shop)
