"""The GPU path. Without a GPU, the meta device stands in for one."""

from dataclasses import replace

import pytest
import torch
from films import FILM, PAINTING, difference, read_pngs
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import vidstyle
from vidstyle.config import resolve
from vidstyle.device import Device, choose
from vidstyle.matte.segmenter import Segmenter
from vidstyle.media.film import probe
from vidstyle.media.painting import read_painting
from vidstyle.paint import fit
from vidstyle.paint.style import Style
from vidstyle.pipeline.looks import Looks
from vidstyle.pipeline.machine import Machine
from vidstyle.pipeline.plan import Plan, measure_shots
from vidstyle.pipeline.render import render, render_mattes
from vidstyle.pipeline.source import Source
from vidstyle.progress import silent
from vidstyle.settings import Settings

META = Device(torch.device("meta"), torch.float32, batch_size=3)


class OneDevice(TorchDispatchMode):
    """Fails any operation that mixes devices, as a GPU would. Downloads give ones."""

    def __init__(self):
        super().__init__()
        self.convolutions = set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, operation.__name__
        tensors = [one for one in tree_leaves((args, kwargs)) if isinstance(one, torch.Tensor)]
        places = {one.device.type for one in tensors if one.ndim}
        assert len(places) <= 1 or name.startswith("_has_compatible"), f"{name} mixes {places}"
        if name.startswith("conv"):
            self.convolutions |= places
        if places == {"meta"} and torch.device("cpu") in [*args[1:], kwargs.get("device")]:
            return torch.ones(args[0].shape, dtype=args[0].dtype)
        return operation(*args, **kwargs)


@pytest.mark.parametrize("preset", ["default", "paper", "subtle", "bold"])
def test_a_render_leaves_no_tensor_on_the_wrong_device(preset, style_file):
    source, frames = Source.of(probe(FILM)), range(39, 43)
    looks = Looks(resolve(preset, keep_colors=preset == "bold").settings)
    machine, style = Machine(META, Segmenter(META)), Style.load(style_file)
    with OneDevice() as watch:
        shots = measure_shots(source, frames, style_file, looks, machine, silent)
        plan = Plan(source, shots, {shot.frames: style for shot in shots})
        assert len(list(render(plan, frames, machine))) == 4
        assert len(list(render_mattes(source, [range(40, 72)], range(41, 43), looks, machine))) == 2
    assert watch.convolutions == {"meta"}


def test_a_fit_leaves_no_tensor_on_the_wrong_device(monkeypatch):
    monkeypatch.setitem(fit.STEPS, "standard", 2)
    samples = Source.of(probe(FILM)).samples[:2]
    with OneDevice() as watch:
        style = fit.fit(read_painting(PAINTING), [samples], Settings(), META, silent)
    assert watch.convolutions == {"meta"}
    assert {one.device.type for one in style.weights.values()} == {"cpu"}


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_the_order_of_devices(monkeypatch, cuda, mps, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (9, 0))
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert choose().place.type == expected


def test_a_cpu_without_bfloat16_uses_float32(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    assert choose("cpu").precision == torch.float32


def test_a_missing_device_is_named():
    with pytest.raises(vidstyle.UsageError, match="no device cuda:99"):
        choose("cuda:99")


def test_a_job_keeps_its_slot_in_a_full_batch():
    def slot_numbers(batch):
        assert len(batch) == 4
        return batch + torch.arange(4)

    jobs = [(number, number, [torch.tensor([100 * number])]) for number in range(3, 10)]
    results = replace(META, batch_size=4).in_batches(slot_numbers, jobs)
    assert [(n, int(one)) for n, one in results] == [(n, 100 * n + n % 4) for n in range(3, 10)]


@pytest.mark.skipif(choose().place.type == "cpu", reason="there is no GPU")
def test_a_gpu_paints_what_the_cpu_paints(style_file):
    for device in "auto", "cpu":
        vidstyle.stylize(FILM, style_file, f"{device}/##.png", end=9, device=device)
    assert difference(read_pngs("auto"), read_pngs("cpu")) < 2
