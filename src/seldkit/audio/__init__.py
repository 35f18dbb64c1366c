"""Reading first-order Ambisonics. Whatever the file's convention, the package sees ACN order and SN3D gains."""

from seldkit.audio.conventions import InputFormat
from seldkit.audio.recording import AUDIO_SUFFIXES, Recording

__all__ = ["AUDIO_SUFFIXES", "InputFormat", "Recording"]
