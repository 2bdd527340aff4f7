"""Joins a prefix and the live part of a KV cache, which has another layout, in one pass."""

import numpy as np

import restride

prefix = np.zeros((2, 3, 4, 8), np.float16)  # batch, time, head, feature
cache = np.ones((2, 4, 100, 8), np.float16)  # batch, head, time, feature

history = restride.view(cache)[:, :, :5].permute((0, 2, 1, 3))
keys = restride.concat([prefix, history], axis=1)

assert keys.shape == (2, 8, 4, 8) and keys[0, :, 0, 0].tolist() == [0, 0, 0, 1, 1, 1, 1, 1]
