"""CUDA graphs. On a CPU a tape stands in: like a graph, it repeats steps and runs no Python."""

import numpy as np
import pytest
import torch
from films import FILM, PAINTING, difference, read_film
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import vidstyle
from vidstyle import replay
from vidstyle.device import choose
from vidstyle.media.painting import read_painting
from vidstyle.paint import fit
from vidstyle.progress import silent
from vidstyle.settings import Settings

HOST_READS = ("_local_scalar_dense", "item", "nonzero", "lift_fresh", "is_nonzero")


def tensors(value):
    return [one for one in tree_leaves(value) if isinstance(one, torch.Tensor)]


class Tape(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.steps, self.plays = [], 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        assert operation.__name__.split(".")[0] not in HOST_READS, operation
        result = operation(*args, **kwargs or {})
        self.steps.append((operation, args, kwargs or {}, result))
        return result

    @torch.inference_mode()
    def replay(self):
        self.plays += 1
        # Unlike a graph, it has run once already while it was recorded.
        for operation, args, kwargs, result in self.steps if self.plays > 1 else []:
            for old, new in zip(tensors(result), tensors(operation(*args, **kwargs)), strict=True):
                if old.data_ptr() != new.data_ptr():
                    old.copy_(new)


@pytest.fixture
def taping(monkeypatch):
    tapes = []

    def recorded(run, leaves, place):
        inputs = replay._own_copies(leaves, place)
        with Tape() as tape:
            tapes.append(tape)
            # The inputs are filled again before each play, which would undo a result among them.
            return replay._Graph(tape, inputs, replay._mapped(replay._copy, run(inputs)))

    def start():
        monkeypatch.setattr(replay, "REPLAYING", "cpu")
        monkeypatch.setattr(torch.Tensor, "is_cpu", False)  # and take the branches of a GPU
        monkeypatch.setattr(replay, "_recorded", recorded)
        return tapes

    return start


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_replayed_render_is_the_plain_one_and_any_range_of_itself(preset, style_file, taping):
    def frames(**span):
        options = {"config": preset, "stroke": 2, "device": "cpu"}
        return np.stack(list(vidstyle.frames(FILM, style_file, **options, **span)))

    plain, tapes = frames(end=13), taping()
    whole = frames(end=13)
    assert difference(whole, plain) < 0.3
    assert sum(tape.plays > 1 for tape in tapes) >= 10
    assert np.array_equal(frames(start=11, end=13), whole[11:])


def test_a_replayed_fit_learns_the_same(monkeypatch, taping):
    monkeypatch.setitem(fit.STEPS, "standard", 5)
    lesson = read_painting(PAINTING), [read_film(FILM)[1][:2]], Settings(), choose("cpu"), silent

    def weights():
        return np.concatenate([*fit.fit(*lesson).weights.values()], None, dtype=float)

    plain, tapes = weights(), taping()
    assert np.abs(weights() - plain).mean() < 1e-4
    assert max(tape.plays for tape in tapes) > 1


def test_a_function_that_cannot_be_recorded_runs_plainly(monkeypatch):
    tries = []

    def spoiled(*_):
        tries.append(1)
        raise RuntimeError("operation failed due to a previous error during capture")

    monkeypatch.setattr(replay, "REPLAYING", "cpu")
    monkeypatch.setattr(replay, "_recorded", spoiled)
    scaled = replay.replayed(lambda maps, gain: maps * gain)
    assert [float(scaled(torch.ones(()), gain)) for gain in (1.0, 2.0, 3.0)] == [1, 2, 3]
    assert len(tries) == 1
