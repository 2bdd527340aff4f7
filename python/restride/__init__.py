"""Tensor data movement on any layout, for NumPy, PyTorch, JAX, CuPy and Paddle arrays."""

from restride._core import *  # noqa: F403
