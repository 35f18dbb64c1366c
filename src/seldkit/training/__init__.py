"""One trainer for every system."""

from seldkit.training.run import train

__all__ = ["train"]
