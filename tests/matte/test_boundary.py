from collections import deque

import numpy as np
from films import scenery
from hypothesis import given
from hypothesis import strategies as st

from vidstyle.matte.boundary import nearest_edges, optimize_boundary


def literal_walk(mask, edges):
    def neighbors(y, x):
        around = (y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)
        return [(a, b) for a, b in around if 0 <= a < len(mask) and 0 <= b < mask.shape[1]]

    points, result = np.argwhere(edges), mask.copy()
    chosen = nearest_edges(np.pad(edges, 1)).reshape(len(mask) + 2, -1)  # settles ties only
    rim = [tuple(p) for p in np.argwhere(mask) if not all(mask[n] for n in neighbors(*p))]
    queue, seen = deque(rim), set(rim)
    while queue and len(points):
        point = queue.popleft()
        nearest = np.array(divmod(chosen[1:, 1:][point], chosen.shape[1])) - 1
        assert edges[tuple(nearest)]
        assert ((nearest - point) ** 2).sum() == ((points - point) ** 2).sum(1).min()
        if result[tuple(nearest)]:
            result[point] = False
            fresh = [one for one in neighbors(*point) if mask[one] and one not in seen]
            queue += fresh
            seen.update(fresh)
    return result


@given(st.integers(0, 9999), st.sampled_from([0, 0.002, 0.02, 0.2]))
def test_the_fast_form_equals_the_breadth_first_walk(seed, density):
    mask = scenery(seed, 40, 30)[..., 0] > 110
    edges = np.random.default_rng(seed).random(mask.shape) < density
    assert np.array_equal(optimize_boundary(mask, edges), literal_walk(mask, edges))


def test_a_loose_mask_shrinks_onto_the_outline():
    mask, subject = np.zeros((2, 40, 40), bool)
    mask[5:35, 5:35] = subject[10:30, 10:30] = True
    outline = subject.copy()
    outline[11:29, 11:29] = False
    assert np.array_equal(optimize_boundary(mask, outline), subject & ~outline)


def test_a_gap_in_the_outline_does_not_drain_the_subject():
    mask, outline = np.zeros((2, 40, 40), bool)
    mask[5:35, 5:35] = outline[10:30, 10:30] = True
    outline[11:29, 11:29] = outline[10, 18:21] = False
    assert optimize_boundary(mask, outline)[13:28, 12:28].all()
