"""Every setting, declared once. Flags, TOML keys and Python keywords all follow from here."""

import difflib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from vidstyle.errors import UsageError

CANVAS_AREA = 854 * 480  # pixels that are painted at stroke 1, whatever the film's size
# PASCAL VOC's, in the order of the segmenter's outputs after the background.
CLASSES = (
    *("aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow"),
    *("diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa"),
    *("train", "tvmonitor"),
)
LOOK, MATTE, FIT, MACHINE = "Look", "Matte", "Fit", "Machine"

Effort = Literal["draft", "standard", "high"]
ColorRule = Literal["harmonize", "paper", "none"]


def _setting(default: Any, group: str, description: str, **limits: Any) -> Any:
    return Field(default, title=group, description=description, **limits)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    mode: Literal["regional", "background", "global"] = _setting(
        "regional",
        LOOK,
        "regional paints the world and recolors the subject; background leaves the subject's "
        "color alone; global paints everything.",
    )
    strength: float = _setting(
        1.0, LOOK, "How much of the result is mixed over the source, 0 to 1.", ge=0, le=1
    )
    stroke: float = _setting(
        1.0, LOOK, "Stroke size relative to the frame, 0.5 to 4.", ge=0.5, le=4
    )
    keep_colors: bool = _setting(False, LOOK, "The painting's strokes, in the film's own colors.")
    color: ColorRule = _setting("harmonize", LOOK, "How the subject takes on the palette.")
    color_strength: float = _setting(
        1.0, LOOK, "How far the subject's color moves, 0 to 1.", ge=0, le=1
    )
    keep: tuple[str, ...] = _setting(
        ("person",), MATTE, "The subject: classes that are not painted, such as person,dog."
    )
    boundary: Literal["learned", "paper", "none"] = _setting(
        "learned", MATTE, "How the matte's outline is fitted to the picture's edges."
    )
    feather: float = _setting(
        0.0, MATTE, "Width of a soft rim, as a share of the frame, 0 to 0.05.", ge=0, le=0.05
    )
    painter: Literal["network"] = _setting("network", FIT, "The painting algorithm.")
    effort: Effort = _setting("standard", FIT, "How long a new painting is fitted for.")
    balance: float = _setting(
        0.5, FIT, "From 0, close to the film's content, to 1, close to the painting.", ge=0, le=1
    )
    seed: int = _setting(0, FIT, "Another seed lays the strokes in other places.", ge=0, lt=2**32)
    device: str = _setting(
        "auto", MACHINE, "auto, cpu, mps, cuda or cuda:N.", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$"
    )
    batch_size: int | None = _setting(
        None, MACHINE, "Frames that a network takes at once: 1 on a CPU, 8 on a GPU.", ge=1, le=64
    )
    models: Path | None = _setting(
        None, MACHINE, "A folder of pretrained models to use in place of the hub."
    )

    @property
    def recolors(self) -> bool:
        """Whether there is a subject whose color changes."""
        has_rule = self.mode == "regional" and self.color != "none" and not self.keep_colors
        return has_rule and self.strength * self.color_strength > 0

    @field_validator("keep", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("keep")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        chosen = {name.strip().lower() for listed in names for name in listed.split(",")} - {""}
        if not chosen:
            raise ValueError("name a class, or paint everything with --mode global")
        if strange := chosen - set(CLASSES):
            raise ValueError(unknown("class", min(strange), CLASSES))
        return tuple(sorted(chosen))


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, known := list(known), 1)
    cure = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
    return f"there is no {kind} {name!r}: {cure}"


def validated(values: dict[str, Any], where: str = "") -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            reason = unknown("setting", name, Settings.model_fields)
        elif fault["type"] == "value_error":
            reason = f"{name}: {fault['ctx']['error']}"
        else:
            reason = f"{name} cannot be {fault['input']!r}: {fault['msg'].removeprefix('Input ')}"
        raise UsageError(where + reason) from None
