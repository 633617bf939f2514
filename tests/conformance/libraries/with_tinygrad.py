"""tinygrad's generated kernels, against numpy."""

import os

os.environ |= {"DEV": "CL", "CACHELEVEL": "0"}

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from tinygrad import Tensor

random = np.random.default_rng(1)


def compare(theirs, ours, *shapes):
    arrays = [random.standard_normal(shape, np.float32) for shape in shapes]
    result = theirs(*map(Tensor, arrays)).numpy()
    np.testing.assert_allclose(result, ours(*arrays), rtol=1e-3, atol=1e-3)


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def convolve(x, w):
    windows = sliding_window_view(np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), (2, 3))
    return np.einsum("nchwij,ocij->nohw", windows, w)


def attend(q, k, v):
    return softmax(q @ k.swapaxes(-1, -2) / q.shape[-1] ** 0.5) @ v


def gradient(x, w):
    return (x @ w).relu().sum().gradient(w)[0]


for n in (7, 64, 301):
    compare(lambda a, b: (a * b + a).tanh(), lambda a, b: np.tanh(a * b + a), (n, 5), (n, 5))
    compare(Tensor.sum, np.sum, (n, 32))
    compare(lambda a: a.max(0), lambda a: a.max(0), (n, 9))
    compare(lambda a: a.argmax(1), lambda a: a.argmax(1), (4, n))
    compare(Tensor.matmul, np.matmul, (16, n), (n, 24))
    compare(Tensor.softmax, softmax, (6, n))
    compare(lambda a: a.cumsum(0), np.cumsum, (n,))
    compare(lambda a: a.std(1), lambda a: a.std(1, ddof=1), (3, n))
    compare(lambda a: a.pad(((1, 2), (3, 0))).T, lambda a: np.pad(a, ((1, 2), (3, 0))).T, (n, 3))
    compare(gradient, lambda x, w: x.T @ (x @ w > 0), (n, 8), (8, 4))
compare(lambda a: a.sort()[0], np.sort, (37,))
compare(lambda x, w: x.conv2d(w, padding=1), convolve, (2, 3, 11, 9), (4, 3, 3, 3))
compare(Tensor.max_pool2d, lambda x: x.reshape(1, 2, 4, 2, 5, 2).max((3, 5)), (1, 2, 8, 10))
compare(Tensor.scaled_dot_product_attention, attend, *[(1, 2, 9, 16)] * 3)
