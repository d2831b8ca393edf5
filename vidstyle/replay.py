"""Replays a function as a CUDA graph, since a GPU runs small steps faster than Python sends them.

A replayed function may not read a tensor's values on the host, and may use no tensor but its
arguments and those of their objects. Its floats become tensors. Any other argument, and each
tensor's shape, selects a graph.
"""

import gc
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass, is_dataclass
from functools import cache, wraps
from typing import Any, TypeVar, cast

import torch
from torch import Tensor

Function = TypeVar("Function", bound=Callable[..., Any])

REPLAYING = "cuda"
MAX_GRAPHS = 512  # the matte's close looks come in a few hundred shapes


@dataclass(frozen=True)
class _Graph:
    steps: torch.cuda.CUDAGraph
    inputs: list[Any]
    result: Any


_graphs: OrderedDict[Hashable, _Graph | None] = OrderedDict()  # None: it has run once, plainly
_refused: set[Callable[..., Any]] = set()  # they could not be recorded, and run plainly
# The graphs share their scratch memory, and a library that sets itself up can spoil a recording.
_turn = threading.Lock()
_is_inside = ContextVar("inside a replayed function", default=False)


def is_replayed(place: torch.device) -> bool:
    """There, skipping part of a picture costs more than it saves, as the host must wait to know."""
    return place.type == REPLAYING


def replayed(function: Function) -> Function:
    @wraps(function)
    def call(*arguments: Any) -> Any:
        leaves: list[Any] = []
        layout = _mapped(leaves.append, arguments)
        place = next(one.device for one in leaves if isinstance(one, Tensor))
        if not is_replayed(place) or _is_inside.get():
            return function(*arguments)
        # Libraries set themselves up for each thread on first use, which a graph cannot record.
        modes = threading.get_ident(), torch.is_inference_mode_enabled()
        key = function, modes, repr(layout), *map(_kind, leaves)

        def run(inputs: list[Any]) -> Any:
            given, token = iter(inputs), _is_inside.set(True)
            try:
                return function(*_mapped(lambda _: next(given), arguments))
            finally:
                _is_inside.reset(token)

        with _turn:
            if key in _graphs and not _graphs[key] and function not in _refused:
                try:
                    _graphs[key] = _recorded(run, leaves, place)
                except torch.OutOfMemoryError:
                    raise
                except RuntimeError:  # as when the calling program waits for the whole device
                    _refused.add(function)
            graph = _graphs.setdefault(key, None)
            _graphs.move_to_end(key)
            if len(_graphs) > MAX_GRAPHS:
                _graphs.popitem(last=False)
            # A plain run has its inputs as a graph has them, to give the same bits.
            return _played(graph, leaves) if graph else run(_own_copies(leaves, place))

    return cast(Function, call)


def forget_graphs() -> None:
    """Frees their memory, and the objects whose methods they replay."""
    with _turn:
        _graphs.clear()
        _refused.clear()


def _mapped(change: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, tuple | list):
        return type(value)(_mapped(change, one) for one in value)
    if not isinstance(value, Tensor) and is_dataclass(kind := type(value)):
        return kind(*(_mapped(change, one) for one in vars(value).values()))
    return change(value)


def _kind(leaf: Any) -> Hashable:
    if isinstance(leaf, Tensor):
        return leaf.shape, leaf.stride(), leaf.dtype, leaf.device
    return float if isinstance(leaf, float) else repr(leaf) if isinstance(leaf, slice) else leaf


def _copy(leaf: Any) -> Any:
    return leaf.clone() if isinstance(leaf, Tensor) else leaf


def _own_copies(leaves: list[Any], place: torch.device) -> list[Any]:
    return [
        torch.full((), one, device=place) if isinstance(one, float) else _copy(one)
        for one in leaves
    ]


def _played(graph: _Graph, leaves: list[Any]) -> Any:
    for own, given in zip(graph.inputs, leaves, strict=True):
        if isinstance(own, Tensor):
            own.fill_(given) if isinstance(given, float) else own.copy_(given)
    graph.steps.replay()
    return _mapped(_copy, graph.result)


def _recorded(run: Callable[[list[Any]], Any], leaves: list[Any], place: torch.device) -> _Graph:
    """torch.cuda.graph would wait for the device and empty its cache each time."""
    steps, inputs = torch.cuda.CUDAGraph(), _own_copies(leaves, place)
    pool = next((one.steps.pool() for one in _graphs.values() if one), None)
    was_collecting = gc.isenabled()
    gc.disable()  # freeing another graph now would spoil this one
    try:
        with torch.cuda.stream(_recording_stream(place)):
            steps.capture_begin(pool, capture_error_mode="thread_local")
            try:
                return _Graph(steps, inputs, run(inputs))
            finally:
                steps.capture_end()
    finally:
        if was_collecting:
            gc.enable()


_recording_stream = cache(torch.cuda.Stream)
