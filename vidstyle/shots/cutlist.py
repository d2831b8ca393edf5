"""Reads the user's own cuts: vidstyle's JSON, a plain list, or an editor's timeline."""

import json
import re
from itertools import pairwise
from pathlib import Path

from vidstyle.errors import InputError, UsageError
from vidstyle.timeline import Timeline

VERSION = 1
MAX_BYTES = 32 * 2**20
ADAPTERS = {".edl": "cmx_3600", ".otio": "otio_json"}


def read_cuts(path: Path, timeline: Timeline) -> set[int]:
    """The frames that begin a shot."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is too large for a cut list: check the name")
        text = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise InputError(f"cannot read the cut list {path}: {error.strerror}") from error
    try:
        if not text or "\0" in text:
            raise UsageError("it is empty, or is not UTF-8 text: for a single shot, write 0")
        if adapter := ADAPTERS.get(path.suffix.lower()):
            return _from_editor(text, adapter, timeline)
        return _from_json(text, timeline) if text[0] in "{[" else _from_lines(text, timeline)
    except UsageError as error:
        raise InputError(f"in the cut list {path}, {error}") from None


def _from_lines(text: str, timeline: Timeline) -> set[int]:
    lines = (re.sub("#.*", "", line).strip() for line in text.splitlines())
    return {timeline.frame_at(line) for line in lines if line}


def _from_json(text: str, timeline: Timeline) -> set[int]:
    try:
        document = json.loads(text, parse_float=_whole)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"the JSON is broken: {error}") from None
    document = document if isinstance(document, dict) else {"shots": document}
    if (version := document.get("version", VERSION)) != VERSION:
        raise UsageError(f"the version is {version!r}: upgrade vidstyle to read it")
    listed = document["shots"] if isinstance(document.get("shots"), list) else []
    shots = [one if isinstance(one, dict) else {"start": one} for one in listed]
    if not shots or not all("start" in shot for shot in shots):
        raise UsageError('each shot needs a start, as in {"shots": [{"start": 0}, {"start": 52}]}')
    starts = sorted((timeline.frame_at(shot["start"]), at) for at, shot in enumerate(shots))
    for (_, at), (stop, _) in pairwise([*starts, (len(timeline), 0)]):
        end = shots[at].get("end")
        if end is not None and timeline.frame_at(end, is_end=True) != stop - 1:
            raise UsageError(
                f"the shot from {shots[at]['start']} ends at {end}, which leaves a gap or an "
                f"overlap: end it at {timeline.first_number + stop - 1}, or leave its end out"
            )
    return {start for start, _ in starts}


def _whole(number: str) -> int:
    """Programs write frame 40 as 40.0, which as a typed position would be seconds."""
    if not float(number).is_integer():
        raise UsageError(f'{number} is not a whole frame: for seconds, write "{number}s"')
    return int(float(number))


def _from_editor(text: str, adapter: str, timeline: Timeline) -> set[int]:
    """The edit points on the record side of every video track."""
    import opentimelineio as otio

    rate, is_edl = float(timeline.rate), adapter == "cmx_3600"
    if is_edl and re.search(r"^FCM:\s*DROP", text, re.MULTILINE):  # the adapter heeds only marks
        text = re.sub(r"\b(\d\d:\d\d:\d\d):(\d\d)\b", r"\1;\2", text)
    options = {"rate": rate, "ignore_timecode_mismatch": True} if is_edl else {}
    counts = set()
    try:
        edit = otio.adapters.read_from_string(text, adapter, **options)
        for track in edit.video_tracks():
            origin = -track.source_range.start_time.value if is_edl else 0
            if edit.global_start_time:
                origin += edit.global_start_time.rescaled_to(rate).value
            for item, span in track.range_of_all_children().items():
                if isinstance(item, otio.schema.Clip):
                    ends = span.start_time, span.end_time_exclusive()
                    counts |= {round(origin + end.rescaled_to(rate).value) for end in ends}
    except Exception as error:  # the adapters let through whatever their parsing trips on
        raise UsageError(
            f"the edit cannot be read at {rate:.5g} frames a second ({error}): export it again"
        ) from None
    if not counts:
        raise UsageError("there are no video events: export the picture track")
    # A film without the edit's timecode is taken to begin with the edit.
    first = timeline.first_count
    origin = first if timeline.timecode and min(counts) <= first < max(counts) else min(counts)
    origin = first if 0 <= min(counts) - first < len(timeline) else origin
    frames = {timeline.after(count - origin) for count in counts if count >= origin}
    return {frame for frame in frames if frame < len(timeline)}
