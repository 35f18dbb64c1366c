import numpy as np
import pytest
import soxr
from builders import plane_wave, save_audio

from seldkit import SeldkitError
from seldkit.audio import Recording


def tone(rate, seconds=0.5):
    times = np.arange(round(seconds * rate)) / rate
    return plane_wave(0.3 * np.sin(2 * np.pi * 700 * times) * np.hanning(len(times)), 60, 20)


@pytest.mark.parametrize(
    ("rate", "name", "subtype", "tolerance"),
    [
        (24_000, "a.wav", "PCM_U8", 1e-2),
        (8_000, "a.wav", "PCM_16", 1e-3),
        (44_100, "a.flac", "PCM_24", 1e-3),
        (47_999, "a.WAV", "PCM_32", 1e-3),
        (96_000, "a.w64", "FLOAT", 1e-3),
    ],
)
def test_any_rate_depth_and_container_gives_the_same_samples(tmp_path, rate, name, subtype, tolerance):
    recording = Recording(save_audio(tmp_path / name, tone(rate, 1), rate, subtype=subtype))
    np.testing.assert_allclose(recording.read(0, 24_000, 24_000).T, tone(24_000, 1), atol=tolerance)


def test_conventions_become_ambix():
    w, y, z, x = tone(24_000).T
    stored = {
        "n3d": [w, y * 3**0.5, z * 3**0.5, x * 3**0.5],
        "fuma": [w / 2**0.5, x, y, z],
        "ambix": [w, y, z, x] + [w] * 5,
    }
    for name, channels in stored.items():
        read = Recording(np.stack(channels, axis=1), 24_000, name).read(0, len(w), 24_000)
        np.testing.assert_allclose(read, [w, y, z, x], atol=1e-6)


@pytest.mark.parametrize("rate", [16_000, 24_000, 44_100])
def test_stretches_join_without_a_seam_and_are_zero_outside(rate):
    noise = np.random.default_rng(0).normal(size=(rate, 4)).astype(np.float32)
    edges = [-700, -100, 333, 9001, 23_990, 24_500, 30_000]
    joined = np.hstack([Recording(noise, rate).read(a, b, 24_000) for a, b in zip(edges, edges[1:], strict=False)])  # noqa: RUF007
    whole = noise if rate == 24_000 else soxr.resample(noise, rate, 24_000)
    np.testing.assert_allclose(joined.T, np.pad(whole, ((700, 6000), (0, 0))), atol=1e-4)


def test_fingerprint_follows_the_samples_not_the_file(tmp_path):
    samples = (tone(24_000) * 32768).astype(np.int16)
    sources = save_audio(tmp_path / "a.wav", samples), save_audio(tmp_path / "b.flac", samples), samples
    assert len({Recording(source, 24_000).fingerprint() for source in sources}) == 1
    assert Recording(samples[::-1], 24_000).fingerprint() != Recording(samples, 24_000).fingerprint()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.write_text("hello"), "not readable as audio"),
        (lambda path: save_audio(path, np.zeros((100, 2))), "2 channel"),
        (lambda path: save_audio(path, np.zeros((0, 4))), "no audio"),
        (lambda path: save_audio(path, np.zeros((100, 4)), 100), "100 Hz"),
        (lambda path: save_audio(path, np.full((100, 4), np.nan), subtype="FLOAT"), "NaN"),
        (lambda path: path.write_bytes(save_audio(path, tone(24_000)).read_bytes()[:5000]), "cut off"),
    ],
)
def test_bad_files_are_named_with_the_cause(tmp_path, make, cause):
    make(tmp_path / "take.wav")
    with pytest.raises(SeldkitError, match=f"take.wav: .*{cause}"):
        Recording(tmp_path / "take.wav").fingerprint()


@pytest.mark.parametrize(("shape", "rate"), [((4, 10_000), 24_000), ((1000,), 24_000), ((1000, 4), None)])
def test_a_wrong_array_is_told_the_right_shape(shape, rate):
    with pytest.raises(SeldkitError, match=r"\(samples, 4\)"):
        Recording(np.zeros(shape), rate)
