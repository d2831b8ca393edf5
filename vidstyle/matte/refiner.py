"""A small network that snaps a rough matte to the edges of the frame in hand."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from vidstyle.matte.head import layer

STRIDE = 16  # sides are multiples of this


class Refiner(nn.Module):
    """(N, 3, H, W) RGB and a (N, 1, H, W) rough matte, both in 0..1, to the matte's logits."""

    def __init__(self) -> None:
        super().__init__()
        self.downs = nn.ModuleList(
            [
                layer(4, 16, stride=2),
                nn.Sequential(layer(16, 32, stride=2), layer(32, 32)),
                nn.Sequential(layer(32, 48, stride=2), layer(48, 48)),
                nn.Sequential(layer(48, 64, stride=2), layer(64, 64), layer(64, 48)),
            ]
        )
        self.ups = nn.ModuleList([layer(48, 32), layer(32, 16), layer(16, 16)])
        self.write = nn.Sequential(nn.Conv2d(16, 4, 3, padding=1), nn.PixelShuffle(2))

    def forward(self, pictures: Tensor, rough: Tensor) -> Tensor:
        # The root lifts shadows, where film keeps much of its picture.
        maps = torch.cat([pictures.sqrt() * 4 - 2.4, rough * 2 - 1], 1)
        maps = maps.contiguous(memory_format=torch.channels_last)
        skips = []
        for down in self.downs:
            skips.append(maps := down(maps))
        for up, skip in zip(self.ups, skips[-2::-1], strict=True):
            maps = up(functional.interpolate(maps, scale_factor=2.0) + skip)
        return self.write(maps) + (rough * 10 - 5)
