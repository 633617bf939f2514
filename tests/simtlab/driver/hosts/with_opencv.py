"""An OpenCV host: each operation on UMat, against OpenCV's own code for the CPU.

The tolerances are those of OpenCV's own OpenCL tests, or tighter.
"""

import cv2
import numpy as np
from numpy.testing import assert_allclose

from tests.support.hosts import serve_cases

random = np.random.default_rng(1)
GREY, OTHER = random.integers(0, 256, (2, 72, 96), np.uint8)
COLOUR = random.integers(0, 256, (40, 52, 3), np.uint8)
FLOATS = random.random((32, 32), np.float32)


def compare(operation, *images, tolerance=0):
    result = operation(*map(cv2.UMat, images))
    result = result.get() if isinstance(result, cv2.UMat) else result
    assert_allclose(np.float64(result), np.float64(operation(*images)), rtol=0, atol=tolerance)


def case_integral():
    compare(cv2.integral, GREY)


def case_absdiff():
    compare(cv2.absdiff, GREY, OTHER)


def case_cvt_color():
    compare(lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2HSV), COLOUR, tolerance=1)


def case_threshold():
    compare(lambda image: cv2.threshold(image, 128, 255, cv2.THRESH_BINARY)[1], GREY)


def case_transpose():
    compare(cv2.transpose, GREY)


def case_blur():
    compare(lambda image: cv2.blur(image, (5, 5)), GREY, tolerance=1)


def case_median_blur():
    compare(lambda image: cv2.medianBlur(image, 3), GREY)


def case_sobel():
    compare(lambda image: cv2.Sobel(image, cv2.CV_16S, 1, 0), GREY)


def case_erode():
    compare(lambda image: cv2.erode(image, np.ones((3, 3), np.uint8)), GREY)


def case_resize():
    compare(lambda image: cv2.resize(image, (31, 27)), COLOUR, tolerance=1)


def case_pyr_down():
    compare(cv2.pyrDown, GREY, tolerance=1)


def case_equalize_hist():
    compare(cv2.equalizeHist, GREY // 2, tolerance=1)


def case_sum():
    compare(cv2.sumElems, GREY)


def case_min_max_loc():
    compare(lambda image: cv2.minMaxLoc(image)[:2], FLOATS)


def case_gemm():
    compare(lambda a, b: cv2.gemm(a, b, 1, a, 0.5), FLOATS, FLOATS.T.copy(), tolerance=1e-4)


def case_dft():
    compare(lambda image: cv2.dft(image, flags=cv2.DFT_COMPLEX_OUTPUT), FLOATS, tolerance=1e-3)


serve_cases(globals())
