"""Make samples/film.mp4 and samples/painting.jpg. Needs the `samples` extra.

The film moves over two public-domain photographs that scikit-image ships: NASA's portrait of
Eileen Collins, and SpaceX's picture of the DSCOVR launch. The sound and the painting are code.
"""

from pathlib import Path

import av
import cv2
import numpy as np
from skimage import data

FOLDER = Path(__file__).parent
SIZE, RATE, SAMPLE_RATE = (640, 360), 24, 48000
# The photograph, its frames, the camera's first and last (x, y, width), and a chord in hertz.
SHOTS = [
    (data.astronaut, 40, (0, 8, 512), (20, 20, 450), (220, 277, 330)),
    (data.rocket, 32, (0, 100, 560), (80, 60, 560), (196, 247, 294)),
]


def pictures():
    for photograph, frames, first, last, _ in SHOTS:
        for x, y, width in np.linspace(first, last, frames):
            scale = SIZE[0] / width
            matrix = np.array([[scale, 0, -x * scale], [0, scale, -y * scale]])
            yield cv2.warpAffine(
                photograph(), matrix, SIZE, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT
            )


def chords():
    """One is struck at the start of each shot, so that sync can be heard."""
    for _, frames, _, _, chord in SHOTS:
        time = np.arange(frames * SAMPLE_RATE // RATE) / SAMPLE_RATE
        yield 0.2 * np.exp(-2.5 * time) * sum(np.sin(2 * np.pi * note * time) for note in chord)


def make_film():
    with av.open(FOLDER / "film.mp4", "w") as movie:
        video = movie.add_stream("libx264", RATE, {"crf": "20", "g": "24"})
        video.width, video.height = SIZE
        video.codec_context.colorspace = 6  # BT.601, which is how RGB frames are converted
        audio = movie.add_stream("aac", SAMPLE_RATE, layout="mono")
        for picture in pictures():
            movie.mux(video.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        samples = np.concatenate(list(chords()), dtype=np.float32)[None]
        sound = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
        sound.sample_rate, sound.pts = SAMPLE_RATE, 0
        movie.mux([*video.encode(None), *audio.encode(sound), *audio.encode(None)])


def make_painting(width=1440, height=1120):
    """Dabs of paint that follow a wind around a few suns."""
    random = np.random.default_rng(1)
    suns = random.uniform(0.08, 0.92, (7, 2)) @ [width, 1j * height]
    spins = random.choice([-1, 1], len(suns))
    palette = np.array(
        [
            (18, 24, 62),
            (24, 62, 128),
            (38, 118, 160),
            (128, 188, 190),
            (226, 128, 52),
            (252, 222, 120),
        ]
    )
    canvas = np.full((height, width, 3), palette[1], np.uint8)
    for point in random.uniform(-0.03, 1.03, (11000, 2)) @ [width, 1j * height]:
        glow = np.exp(-np.abs(point - suns).min() / 150) * 6 + np.sin(point.imag / 110) * 0.6
        shade = np.clip(round(glow + random.normal(0, 0.7)), 0, len(palette) - 1)
        color = np.clip(palette[shade] + random.normal(0, 9, 3), 0, 255)
        path = [point]
        for _ in range(random.integers(4, 9)):
            wind = 0.002 + (1j * spins / np.conj(path[-1] - suns)).sum()
            path.append(path[-1] + 10 * wind / abs(wind))
        line, thickness = (
            np.c_[np.real(path), np.imag(path)].astype(np.int32),
            random.integers(9, 16),
        )
        for light, shift, share in (0.6, 2, 1), (1, 0, 1), (1.15, -2, 0.25):
            paint = (color * light).tolist()
            cv2.polylines(canvas, [line + shift], False, paint, int(thickness * share), cv2.LINE_AA)
    small = cv2.resize(canvas, None, fx=0.625, fy=0.625, interpolation=cv2.INTER_AREA)
    cv2.imwrite(str(FOLDER / "painting.jpg"), small[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])


if __name__ == "__main__":
    make_film()
    make_painting()
