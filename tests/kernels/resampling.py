"""Resampling in numpy: a matrix for each axis, built from the definition in exact fractions."""

import math
from fractions import Fraction

import numpy as np

HALF = Fraction(1, 2)


def axis_matrix(method, ins, outs):
    matrix = np.zeros((outs, ins))
    for output in range(outs):
        position = (output + HALF) * ins / outs - HALF
        if method == "nearest":
            matrix[output, math.floor(position + HALF)] = 1
            continue
        below = math.floor(position)
        for neighbour in (below, below + 1):
            matrix[output, min(max(neighbour, 0), ins - 1)] += 1 - abs(position - neighbour)
    return matrix


def forward(method, tensor, out_shape):
    sizes = zip(tensor.shape[2:], out_shape[2:], strict=True)
    return _apply([axis_matrix(method, ins, outs) for ins, outs in sizes], tensor)


def backward(method, gradient, in_shape):
    sizes = zip(in_shape[2:], gradient.shape[2:], strict=True)
    return _apply([axis_matrix(method, ins, outs).T for ins, outs in sizes], gradient)


def _apply(matrices, tensor):
    for axis, matrix in enumerate(matrices, start=2):
        tensor = np.moveaxis(np.tensordot(matrix, tensor, (1, axis)), 0, axis)
    return tensor
