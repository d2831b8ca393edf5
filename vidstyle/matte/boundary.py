"""The paper's boundary optimization, and feathering."""

import cv2
import numpy as np
from numpy.typing import NDArray

CANNY_THRESHOLDS = (100, 200)

Mask = NDArray[np.bool_]


def find_edges(picture: NDArray[np.uint8]) -> Mask:
    return cv2.Canny(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), *CANNY_THRESHOLDS) > 0


def _distance_to(points: Mask) -> NDArray[np.float32]:
    distances = cv2.distanceTransform((~points).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray(distances, np.float32)


def optimize_boundary(mask: Mask, edges: Mask) -> Mask:
    """Shrink a mask onto the edges inside it.

    The paper walks inward from the rim, breadth first, and removes each point whose nearest edge
    point lies inside the mask as first given. An edge point is the outline that the walk is
    looking for, so it stays and stops the walk. What the walk reaches is the connected parts of
    the removable points that touch the rim, which needs no queue.
    """
    inner, outer = edges & mask, edges & ~mask
    if not inner.any():
        return mask
    removable = mask & ~edges
    if outer.any():
        # Squares are whole numbers, so rounding them makes a tie exact. A tie keeps the point.
        removable &= np.rint(_distance_to(inner) ** 2) < np.rint(_distance_to(outer) ** 2)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    rim = cv2.erode(mask.view(np.uint8), cross) == 0
    count, parts = cv2.connectedComponents(removable.view(np.uint8), connectivity=4)
    reached = np.zeros(count, bool)
    reached[parts[rim & removable]] = True
    return mask & ~reached[parts.astype(np.intp, copy=False)]


def feathered(mask: Mask, width: float) -> NDArray[np.float32]:
    """A ramp of `width` pixels across the outline, by Euclidean distance."""
    depth = np.where(mask, _distance_to(~mask) - 0.5, 0.5 - _distance_to(mask))
    return np.clip(0.5 + depth / max(width, 1), 0, 1).astype(np.float32)
