"""Labelled folders: the public data sets as their archives unpack, and a user's own."""

from seldkit.datasets.folder import Dataset, Item, open_dataset
from seldkit.datasets.layouts import Layout, default_input_format

__all__ = ["Dataset", "Item", "Layout", "default_input_format", "open_dataset"]
