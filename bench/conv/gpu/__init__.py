"""The GPU benchmark of convolutions and filters, which on_gpu.py runs."""
