"""A convolution layer in float64, for the tests of the command and of the package."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def reference(x, w, bias=0.0, stride=(1, 1), padding=((0, 0), (0, 0)), dilation=(1, 1), groups=1):
    padded = np.pad(x.astype(np.float64), [(0, 0), (0, 0), *padding])
    reach = (np.array(w.shape[2:]) - 1) * dilation + 1
    windows = sliding_window_view(padded, tuple(reach), (2, 3))
    windows = windows[:, :, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]]
    parts = zip(np.split(windows, groups, 1), np.split(w, groups), strict=True)
    y = np.concatenate([np.einsum("nchwij,fcij->nfhw", *part) for part in parts], 1)
    return y + np.reshape(bias, (-1, 1, 1))
