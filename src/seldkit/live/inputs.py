"""Blocks of samples from a pipe or a sound card. An empty block means that none has come yet."""

import os
import queue
import threading
from collections.abc import Iterator
from types import ModuleType
from typing import Literal

import numpy as np

from seldkit.errors import SeldkitError
from seldkit.extras import import_extra
from seldkit.geometry import Array

Encoding = Literal["s16le", "s24le", "s32le", "f32le"]

_SAMPLE_BYTES = {"s16le": 2, "s24le": 3, "s32le": 4, "f32le": 4}
_WAIT_S = 0.1
_READ_BYTES, _WAITING_READS = 1 << 16, 256
_CARD_BLOCK_S, _CARD_BACKLOG_S = 0.05, 30


class CardError(SeldkitError):
    """The input broke off. What was heard until then still holds."""


def piped_blocks(descriptor: int, channel_count: int, encoding: Encoding) -> Iterator[Array]:
    """Interleaved PCM. A thread starts reading at once, so that the writer is not held up while a model loads."""
    reads: queue.Queue[bytes | None] = queue.Queue(_WAITING_READS)

    def read_all() -> None:
        try:
            while data := os.read(descriptor, _READ_BYTES):
                reads.put(data)
        finally:
            reads.put(None)

    def blocks() -> Iterator[Array]:
        pending, frame_bytes, is_first = b"", channel_count * _SAMPLE_BYTES[encoding], True
        while (data := _next(reads, b"")) is not None:
            pending += data
            if is_first and pending.startswith((b"RIFF", b"RF64", b"fLaC", b"OggS", b"caff")):
                raise SeldkitError("Standard input is an audio file, not raw PCM. Give it to 'seldkit detect'.")
            whole = len(pending) - len(pending) % frame_bytes
            yield _decode(pending[:whole], encoding).reshape(-1, channel_count)
            pending, is_first = pending[whole:], is_first and not whole

    threading.Thread(target=read_all, daemon=True).start()
    return blocks()


def _decode(data: bytes, encoding: Encoding) -> Array:
    if encoding == "s24le":
        return np.pad(np.frombuffer(data, np.uint8).reshape(-1, 3), ((0, 0), (1, 0))).view("<i4")
    return np.frombuffer(data, {"s16le": "<i2", "s32le": "<i4", "f32le": "<f4"}[encoding])


def card_blocks(card: str | None, sample_rate: int, channel_count: int) -> Iterator[Array]:
    """`card` is a number or part of a name; by default the system's input."""
    try:
        sounddevice = import_extra("sounddevice", "live")
    except OSError:
        raise SeldkitError("Sound cards need PortAudio. On Debian or Ubuntu: apt install libportaudio2") from None
    return _recorded_blocks(sounddevice, card, sample_rate, channel_count)


def _recorded_blocks(
    sounddevice: ModuleType, card: str | None, sample_rate: int, channel_count: int
) -> Iterator[Array]:
    blocks: queue.Queue[Array | None] = queue.Queue()
    try:
        with sounddevice.InputStream(
            samplerate=sample_rate,
            blocksize=round(_CARD_BLOCK_S * sample_rate),
            device=int(card) if card and card.isdecimal() else card,
            channels=channel_count,
            dtype="float32",
            callback=lambda samples, *_: blocks.put(samples.copy()),
            finished_callback=lambda: blocks.put(None),
        ):
            while (block := _next(blocks, np.zeros((0, channel_count), np.float32))) is not None:
                if blocks.qsize() * _CARD_BLOCK_S > _CARD_BACKLOG_S:
                    raise CardError(f"Detection is {_CARD_BACKLOG_S} s behind the sound card. Close other programs.")
                yield block
    except (sounddevice.PortAudioError, ValueError) as error:
        raise SeldkitError(
            f"The sound card gives no {channel_count} channels at {sample_rate} Hz ({error}). "
            f"Choose one with --card:\n{sounddevice.query_devices() or 'none was found'}"
        ) from None
    raise CardError("The sound card has stopped. Check its cable.")


def _next[Item](waiting: queue.Queue[Item | None], otherwise: Item) -> Item | None:
    try:
        return waiting.get(timeout=_WAIT_S)
    except queue.Empty:
        return otherwise
