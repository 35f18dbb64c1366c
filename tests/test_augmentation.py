from types import SimpleNamespace

import numpy as np
import torch
from builders import plane_wave

from seldkit.features import LogMelIntensity
from seldkit.geometry import to_angles, to_vectors
from seldkit.systems import augmentation
from seldkit.systems.accdoa.waveform import with_damaged_copies
from seldkit.systems.augmentation import Rotation, add_reflections, other_tempo, vary_timbre
from seldkit.systems.two_branch.system import spec_augment

NOISE = np.random.default_rng(0).normal(size=24_000)


def heard_from(vector):
    return LogMelIntensity()(torch.from_numpy(plane_wave(NOISE[:4000], *to_angles(vector)).T).float())


def test_turned_features_are_those_of_a_source_at_the_turned_label():
    rng, source = np.random.default_rng(0), torch.from_numpy(to_vectors(25, 35))
    rotations = {Rotation.draw(rng) for _ in range(200)}
    assert len(rotations) == 16
    for rotation in rotations:
        expected = heard_from(rotation.turn_vectors(source).numpy())
        torch.testing.assert_close(rotation.turn_features(heard_from(source.numpy())), expected, atol=1e-3, rtol=0)


def test_timbre_changes_the_spectrum_but_not_the_direction():
    features = heard_from(to_vectors(25, 35))
    varied = vary_timbre(features, np.random.default_rng(0))
    assert (varied - features)[..., 0].abs().mean() > 1
    torch.testing.assert_close(
        varied[..., 1:4] - varied[..., :1], features[..., 1:4] - features[..., :1], atol=1e-3, rtol=0
    )
    torch.testing.assert_close(varied[..., 4:], features[..., 4:], atol=5e-3, rtol=0)


def test_reflections_are_those_of_a_source_with_its_image_in_a_wall(monkeypatch):
    monkeypatch.setattr(augmentation, "early_reflection", lambda bands, _: (0.5, np.full(bands, 0.5)))
    rng = SimpleNamespace(permutation=lambda _: [0], integers=lambda *_: 1)  # The first axis is y.
    audio = plane_wave(NOISE[:4000], 25, 35) + 0.5 * plane_wave(NOISE[:4000], -25, 35)
    expected = LogMelIntensity()(torch.from_numpy(audio.T).float() / 1.25**0.5)
    torch.testing.assert_close(add_reflections(heard_from(to_vectors(25, 35)), rng), expected, atol=1e-3, rtol=0)


def test_another_tempo_goes_forward_at_a_changing_pace():
    paths = [other_tempo(250, np.random.default_rng(seed)) for seed in range(20)]
    assert all(path[0] == 0 and set(np.diff(path)) <= {0, 1, 2} for path in paths)
    assert min(path[-1] for path in paths) < 225 < 275 < max(path[-1] for path in paths)
    assert other_tempo(9, np.random.default_rng(0), strength=0).tolist() == list(range(9))


def test_each_of_the_papers_copies_damages_one_channel_in_its_own_way():
    audio = torch.from_numpy(NOISE + 9 * np.sin(np.arange(24_000) * 2 * np.pi / 24)).float().repeat(4, 1)
    original, *copies = with_damaged_copies(audio, np.random.default_rng(0))
    assert torch.equal(original, audio)
    notched, gapped, sped = (copy[(copy != audio).any(dim=1)] for copy in copies)
    assert notched.shape == gapped.shape == sped.shape == (1, 24_000)
    assert (torch.fft.rfft(notched).abs() < 0.1).sum() >= 600
    assert (gapped == 0).sum() >= 1000
    assert torch.fft.rfft(sped).abs().argmax() in (950, 1050)


def test_spec_augment_masks_whole_frames_and_bands_of_a_copy():
    features = torch.ones(2, 8, 128, 64)
    masked = spec_augment(features, np.random.default_rng(0))
    assert features.all()
    for example in masked:
        assert 0 < (example.sum(dim=(0, 2)) == 0).sum() <= 32
        assert 0 < (example.sum(dim=(0, 1)) == 0).sum() <= 16
