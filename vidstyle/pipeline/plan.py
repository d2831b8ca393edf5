"""Everything that a frame depends on. No range can change it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from vidstyle.media.film import Film
from vidstyle.media.mattes import MatteClip
from vidstyle.pipeline.source import Source
from vidstyle.settings import Settings


class Shot(BaseModel):
    """Plain data, with files known by their digests, so that a job folder can hold it."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    start: int
    stop: int
    settings: Settings
    matte: MatteClip | None = None
    added: tuple[MatteClip, ...] = ()
    subtracted: tuple[MatteClip, ...] = ()
    colors: tuple[float, ...] = ()  # Moments, as the painter is to take them
    subject_colors: bytes = b""  # for the CDF; with none, the subject's color is left alone
    style: str = ""  # none at strength 0

    @property
    def frames(self) -> range:
        return range(self.start, self.stop)

    @property
    def keeps_subject(self) -> bool:
        return self.settings.strength > 0 and self.settings.mode != "global"

    def segments(self, for_mattes: bool) -> bool:
        return self.matte is None and (for_mattes or self.keeps_subject)


@dataclass(frozen=True)
class Plan:
    source: Source
    shots: Sequence[Shot]  # only those that the planned range lies in
    styles: Mapping[str, bytes]
    mattes: Mapping[str, Film]
