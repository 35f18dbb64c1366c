import librosa
import numpy as np
import pytest
import torch
from builders import plane_wave, render, two_events

from seldkit.audio import Recording
from seldkit.features import AmplitudePhase, LogMelIntensity, Normaliser, RecordingFeatures
from seldkit.geometry import to_angles


def features_of(audio, front_end=None):
    front_end = front_end or LogMelIntensity()
    source = RecordingFeatures(front_end, Recording(audio, front_end.rate_hz))
    return source.read(0, len(source))


@pytest.mark.parametrize("scale", ["energy", "length"])
def test_log_mel_and_intensity_equal_librosa(scale):
    audio = render(two_events(0), 11.01)  # Longer than one block, and not a whole number of frames.
    spectra = librosa.stft(audio.T.astype(float), n_fft=1024, win_length=960, hop_length=480).transpose(2, 0, 1)
    filters = librosa.filters.mel(sr=24_000, n_fft=1024, n_mels=64).T
    power, intensity = np.abs(spectra) ** 2, (spectra[:, :1].conj() * spectra[:, 1:]).real
    divisor = power[:, 0] + power[:, 1:].sum(axis=1) / 3 if scale == "energy" else np.linalg.norm(intensity, axis=1)
    actual = features_of(audio, LogMelIntensity(scale)).numpy().transpose(0, 2, 1)
    np.testing.assert_allclose(actual[:, :4], librosa.power_to_db(power @ filters, amin=1e-16, top_db=None), atol=0.01)
    np.testing.assert_allclose(actual[:, 4:], intensity / divisor[:, None] @ filters, atol=2e-4)


def test_amplitude_and_phase_equal_librosa():
    audio = np.random.default_rng(0).normal(size=(48_000, 4))
    spectra = librosa.stft(audio.T, n_fft=2048, win_length=1920, hop_length=960)[:, 1:, :50].T
    actual = features_of(audio, AmplitudePhase()).numpy()
    assert actual.shape == (50, 1024, 8)
    np.testing.assert_allclose(10 ** (actual[..., :4] / 20) * np.exp(1j * actual[..., 4:]), spectra, atol=1e-3)


def test_intensity_points_at_the_source():
    noise = np.random.default_rng(0).normal(size=4800)
    y, z, x = features_of(plane_wave(noise, 100, -30))[..., 4:].sum(dim=(0, 1)).tolist()
    assert to_angles([x, y, z]) == pytest.approx((100, -30), abs=0.01)


def test_a_relative_level_ignores_the_gain_and_an_absolute_one_does_not():
    loud, quiet = (features_of(render(two_events(0), 3) * gain) for gain in (10, 1e-3))
    relative, absolute = (Normaliser(LogMelIntensity(), level) for level in ("relative", "absolute"))
    torch.testing.assert_close(relative.levelled(loud), relative.levelled(quiet), atol=0.05, rtol=0)
    assert (absolute.levelled(loud) - absolute.levelled(quiet))[..., :4].mean() == pytest.approx(80, abs=0.1)


def test_each_band_is_standardised():
    features, normaliser = features_of(render(two_events(0), 3)), Normaliser(LogMelIntensity(), "absolute")
    normaliser.fit(features.split(40))
    deviation, mean = torch.std_mean(normaliser.standardised(features), dim=0, correction=0)
    assert mean.abs().max() < 1e-3
    assert (deviation - 1).abs().max() < 1e-3
