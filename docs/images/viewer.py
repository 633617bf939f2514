"""Makes the viewer's pictures again: python docs/images/viewer.py"""

from pathlib import Path

from screenshot import camera

FOLDER = Path(__file__).parent
WIDE = (1280, 440)

with camera() as shoot:
    shoot("transpose_conflicts", FOLDER / "viewer.png", size=(1360, 768))
    shoot(
        "dma_double_buffer", FOLDER / "viewer-timeline.png", "view=timeline&theme=dark", size=WIDE
    )
    shoot(
        "reduce_interleaved",
        FOLDER / "viewer-divergence.png",
        "view=divergence&line=17",
        size=(1280, 520),
    )
    shoot(
        "transpose_conflicts",
        FOLDER / "viewer-compare.png",
        against="transpose_padded",
        size=(1280, 900),
    )
