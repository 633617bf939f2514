"""OpenCV's operations on UMat, against its own code for the CPU.

The two round differently at edges and ties, so a few pixels may differ.
"""

import cv2
import numpy as np

random = np.random.default_rng(1)
GREY = cv2.GaussianBlur(random.integers(0, 256, (75, 98), np.uint8), (5, 5), 1)
COLOUR = cv2.merge([GREY, GREY[::-1], GREY[:, ::-1]])
FLOATS = np.float32(GREY[:48, :60]) / 255
TURN = cv2.getRotationMatrix2D((40, 30), 20, 0.9)
OPERATIONS = {
    "integral": (GREY, cv2.integral),
    "gaussian": (GREY, lambda a: cv2.GaussianBlur(a, (7, 7), 2)),
    "box": (COLOUR, lambda a: cv2.blur(a, (5, 5))),
    "median": (GREY, lambda a: cv2.medianBlur(a, 5)),
    "bilateral": (GREY, lambda a: cv2.bilateralFilter(a, 5, 30, 3)),
    "filter": (FLOATS, lambda a: cv2.filter2D(a, -1, FLOATS[:3, :5])),
    "laplacian": (GREY, lambda a: cv2.Laplacian(a, cv2.CV_16S, ksize=5)),
    "canny": (GREY, lambda a: cv2.Canny(a, 40, 90)),
    "open": (GREY, lambda a: cv2.morphologyEx(a, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))),
    "area": (COLOUR, lambda a: cv2.resize(a, (40, 31), interpolation=cv2.INTER_AREA)),
    "warp": (GREY, lambda a: cv2.warpAffine(a, TURN, (80, 60))),
    "pyr_up": (GREY, cv2.pyrUp),
    "pyr_down": (COLOUR, cv2.pyrDown),
    "lab": (COLOUR, lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2Lab)),
    "equalize": (GREY, cv2.equalizeHist),
    "clahe": (GREY, cv2.createCLAHE(2, (4, 4)).apply),
    "harris": (FLOATS, lambda a: cv2.cornerHarris(a, 3, 3, 0.04)),
    "match": (FLOATS, lambda a: cv2.matchTemplate(a, FLOATS[:8, :8], cv2.TM_SQDIFF)),
    "moments": (GREY, lambda a: cv2.moments(a)["m10"]),
    "norm": (FLOATS, cv2.norm),
    "deviation": (GREY, lambda a: cv2.meanStdDev(a)[1]),
    "count": (GREY // 130, cv2.countNonZero),
    "extremes": (FLOATS, lambda a: cv2.minMaxLoc(a)[:2]),
    "reduce": (FLOATS, lambda a: cv2.reduce(a, 1, cv2.REDUCE_SUM)),
    "transpose": (COLOUR, cv2.transpose),
    "gemm": (FLOATS, lambda a: cv2.gemm(a, a, 1, None, 0, flags=cv2.GEMM_2_T)),
    "dft": (FLOATS, lambda a: cv2.dft(a, flags=cv2.DFT_COMPLEX_OUTPUT)),
}

wrong = []
for name, (image, operation) in OPERATIONS.items():
    result = operation(cv2.UMat(image))
    result = np.float64(result.get() if isinstance(result, cv2.UMat) else result)
    is_close = np.isclose(result, operation(image), 1e-3, 2 if image.dtype == np.uint8 else 1e-3)
    wrong += [name] * int(is_close.mean() < 0.95)
assert not wrong, wrong
