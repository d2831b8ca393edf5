"""The feed-forward network that repaints a picture. Its layout is part of the .vstyle format."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

STRIDE = 8  # sides are multiples of this
NOISE_STRIDE = 4
NOISE_CHANNELS = 8


class Layer(nn.Module):
    """A convolution with batch normalization, which is folded away partway through a fit."""

    def __init__(self, ins: int, outs: int, kernel: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(ins, outs, kernel, stride, (kernel - stride + 1) // 2)
        self.norm: nn.Module = nn.Identity()

    def add_norm(self) -> None:
        self.norm = nn.BatchNorm2d(self.conv.out_channels)

    def fold_norm(self) -> None:
        if isinstance(self.norm, nn.BatchNorm2d):
            self.conv = fuse_conv_bn_eval(self.conv.eval(), self.norm.eval())
        self.norm = nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        return self.norm(self.conv(features))


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = Layer(channels, channels), Layer(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.second(self.first(features).relu_())


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


class PaintNetwork(nn.Module):
    """(N, 3, H, W) RGB near 0..1 and (N, NOISE_CHANNELS, H/4, W/4) noise to RGB in 0..1."""

    def __init__(self) -> None:
        super().__init__()
        self.read = Layer(3, 48, 8, 4)
        self.noise = nn.Conv2d(NOISE_CHANNELS, 48, 3, padding=1)
        self.edges = Residual(48)
        self.down = Layer(48, 96, 3, 2)
        self.shapes = nn.Sequential(Residual(96), Residual(96), Layer(96, 48))
        self.strokes = nn.Sequential(
            Residual(48), Residual(48), Layer(48, 24), nn.ReLU(inplace=True)
        )
        self.bristles = nn.Sequential(Layer(24, 16), nn.ReLU(inplace=True))
        self.write = nn.Conv2d(16, 12, 3, padding=1)
        self.tint = nn.Conv2d(3, 12, 2, 2)

    def layers(self) -> list[Layer]:
        return [module for module in self.modules() if isinstance(module, Layer)]

    def forward(self, pictures: Tensor, noise: Tensor) -> Tensor:
        centered = pictures - 0.5
        fine = self.edges((self.read(centered) + self.noise(noise)).relu_())
        coarse = self.shapes(self.down(fine).relu_())
        marks = self.bristles(_doubled(self.strokes(fine + _doubled(coarse))))
        return torch.sigmoid(functional.pixel_shuffle(self.write(marks) + self.tint(centered), 2))
