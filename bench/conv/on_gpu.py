#!/usr/bin/env python3
"""Times Rafter's convolutions and filters beside cuDNN and NPP. See --help."""

from gpu.command import main

if __name__ == "__main__":
    raise SystemExit(main())
