"""Features: arrays of shape (frames, bands, channels), fifty frames a second."""

from seldkit.features.front_end import FRAMES_PER_S, FeatureSource, FrontEnd, RecordingFeatures
from seldkit.features.logmel import LogMelIntensity
from seldkit.features.normaliser import Normaliser

__all__ = ["FRAMES_PER_S", "FeatureSource", "FrontEnd", "LogMelIntensity", "Normaliser", "RecordingFeatures"]
