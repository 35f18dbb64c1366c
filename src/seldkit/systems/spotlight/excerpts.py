"""Training excerpts: crops in another pitch, tempo, room and microphone, some of them two at once."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seldkit.features import MelCovariance
from seldkit.features.covariance import PAIRS, product_weights, to_covariance
from seldkit.features.front_end import audible, to_power
from seldkit.geometry import Array
from seldkit.systems.augmentation import early_reflection, late_reverberation, other_tempo, ripples_db
from seldkit.systems.base import Example, Reached
from seldkit.systems.crops import Crops
from seldkit.systems.spotlight.field import Field
from seldkit.systems.spotlight.recipe import SpotlightRecipe

EXCERPT_FRAMES = 250
_BANDS = MelCovariance.bands
_PITCH_BANDS, _EQUALISER_DB, _CONTRAST, _HIDDEN_BANDS = 4, 5, 1.2, 12  # at timbre=1
_FIGURE_OF_EIGHT_DB = 1.5  # how far a microphone's X, Y and Z stray from W
_EASING_IN_EPOCHS = 8  # Mixing and rooms hold back a network that has heard little, so their shares grow from 0.
UNHURRIED_EPOCHS = 4  # A shorter run is in no danger of learning its sounds by heart.
_NOISE_ONLY_SHARE, _DROPOUT_SHARE, _LOW_PASS_SHARE = 0.02, 0.05, 0.1


class Excerpts:
    def __init__(self, examples: Sequence[Example], recipe: SpotlightRecipe, device: torch.device) -> None:
        self.examples, self.recipe, self.device = examples, recipe, device
        self.crops = Crops([len(example.features) for example in examples], EXCERPT_FRAMES)

    def draw(self, rng: np.random.Generator, reached: Reached) -> tuple[Field, Tensor]:
        """A batch's field and its source tables."""
        size, eased = self.recipe.batch_size, min(reached.epochs / _EASING_IN_EPOCHS, 1)
        mixed = int(rng.binomial(size, eased * self.recipe.mixing))
        covariance, heard, sources = self._crops(size + mixed, self._timbre(reached), rng)
        if mixed:
            turned, their_sources = _turned(covariance[size:], sources[size:], rng)
            covariance[:mixed] += turned
            heard[:mixed] |= heard[size:]
            added = functional.pad(their_sources, (0, 0, 0, 0, 0, 0, 0, size - mixed))
            covariance, heard, sources = covariance[:size], heard[:size], torch.cat([sources[:size], added], dim=2)
        if self.recipe.rooms:
            self._change_rooms(covariance, heard, sources, eased * self.recipe.rooms, rng)
            self._change_microphones(covariance, heard, rng)
        return Field.of(covariance, heard), sources

    def hide_bands(self, views: Tensor, number: Array, rng: np.random.Generator, reached: Reached) -> Tensor:
        """Each look loses a stretch of bands, so that no class comes to rest on one."""
        middles, reaches = rng.random((2, number.max() + 2, 1))
        shown = np.abs(np.arange(_BANDS) - middles * _BANDS) >= reaches * self._timbre(reached) * _HIDDEN_BANDS / 2
        return views.mul_(self._tensor(shown[number + 1])[..., None])

    def _timbre(self, reached: Reached) -> float:
        return self.recipe.timbre * reached.length_share(UNHURRIED_EPOCHS)

    def _crops(self, count: int, strength: float, rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
        """Covariances at about one level, which frames are audible, and source tables."""
        crops, tables, inside = [], [], []
        for _ in range(count):
            index, start = self.crops.draw(rng)
            example = self.examples[index]
            frames = other_tempo(EXCERPT_FRAMES, rng, strength)
            start = max(min(start, len(example.features) - 1 - frames[-1]), 0)
            inside.append(start + frames < len(example.features))
            frames = frames.clip(max=len(example.features) - 1 - start)
            crop = example.features.read(start, start + frames[-1] + 1)
            crops.append(crop.index_select(0, torch.from_numpy(frames)))
            tables.append(example.targets[start + frames])
        slots = max(table.shape[1] for table in tables)
        sources = np.stack([np.pad(table, ((0, 0), (0, slots - table.shape[1]), (0, 0))) for table in tables])
        features = torch.stack(crops).to(self.device)
        heard = audible(features) & self._tensor(np.stack(inside)).bool()

        # A change of pitch moves the high bands by a fixed number, and the low ones, which are linear, by less.
        shift = strength * rng.uniform(-_PITCH_BANDS, _PITCH_BANDS, (count, 1, 1))
        bands = np.arange(_BANDS)
        origins = (bands + shift * np.minimum((bands + 1) / 19, 1)).clip(0, _BANDS - 1)
        moving = self._tensor((1 - np.abs(bands[:, None] - origins)).clip(0))
        gains = self._curves(count, strength * _EQUALISER_DB, 8, rng) * self._tensor(rng.lognormal(0, 0.5, (count, 1)))
        features[..., 0] *= self._tensor(_CONTRAST ** (strength * rng.uniform(-1, 1, (count, 1, 1))))
        features[..., 0] += strength * ripples_db(count, EXCERPT_FRAMES, _BANDS, rng).to(self.device)
        covariance = to_covariance(features)
        loudness = covariance[:, 0].mean(dim=(1, 2))[:, None] + 1e-30
        covariance = torch.bmm(covariance.flatten(1, 2), moving * (gains / loudness)[:, None]).view_as(covariance)
        return covariance, heard, self._tensor(sources) * heard[..., None, None]

    def _change_rooms(
        self, covariance: Tensor, heard: Tensor, sources: Tensor, share: float, rng: np.random.Generator
    ) -> None:
        """Add early reflections, and reverberation and noise with the texture of real diffuse sound."""
        texture = _diffuse_texture(self.device)
        for index in range(len(covariance)):
            reflective, reverberant, noisy = rng.random(3) < share
            if reflective:
                covariance[index] = _with_reflections(covariance[index], rng)
            if rng.random() < _NOISE_ONLY_SHARE:
                covariance[index], sources[index], heard[index], noisy = 0, 0, True, True
            if reverberant or noisy:
                power = late_reverberation(covariance[index, 0], rng) * float(reverberant)
                slope_db = np.linspace(0, rng.uniform(-30, 0), _BANDS) + rng.uniform(-25, -3)
                power += float(noisy) * to_power(self._tensor(slope_db)) * self._curves(1, 3, 8, rng)
                start = int(rng.integers(texture.shape[1] - EXCERPT_FRAMES))
                covariance[index].addcmul_(texture[:, start : start + EXCERPT_FRAMES], power)

    def _change_microphones(self, covariance: Tensor, heard: Tensor, rng: np.random.Generator) -> None:
        count = len(covariance)
        mismatch = self._curves(count, _FIGURE_OF_EIGHT_DB, 4, rng)[:, None] ** 0.5
        figures_of_eight = self._tensor(np.count_nonzero(PAIRS, axis=1))[:, None]
        top = np.where(rng.random((count, 1)) < _LOW_PASS_SHARE, rng.uniform(0.65, 1, (count, 1)) * _BANDS, np.inf)
        passed = self._tensor(np.where(np.arange(_BANDS) < top, 1, 1e-8))[:, None]
        covariance *= (mismatch**figures_of_eight * passed)[:, :, None]
        for index in np.flatnonzero(rng.random(count) < _DROPOUT_SHARE):
            start = rng.integers(EXCERPT_FRAMES)
            heard[index, start : start + rng.integers(5, 100)] = False
        covariance *= heard[:, None, :, None]

    def _curves(self, count: int, deviation_db: float, knots: int, rng: np.random.Generator) -> Tensor:
        """Smooth random gains on power, (count, bands)."""
        levels_db = self._tensor(rng.normal(0, deviation_db, (count, 1, knots)))
        return to_power(functional.interpolate(levels_db, _BANDS, mode="linear", align_corners=True)[:, 0])

    def _tensor(self, values: Array) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)


def _turned(covariance: Tensor, sources: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Each excerpt under its own random rotation or mirroring."""
    matrices = np.tile(np.eye(4), (len(covariance), 1, 1))
    signs = rng.choice([-1, 1], (len(covariance), 1, 3))
    matrices[:, 1:, 1:] = np.linalg.qr(rng.standard_normal((len(covariance), 3, 3))).Q * signs
    beams = covariance.new_tensor(matrices)
    turned = torch.bmm(_between(beams, beams), covariance.flatten(2)).view_as(covariance)
    return turned, torch.cat([sources[..., :3] @ beams[:, None, 1:, 1:].mT, sources[..., 3:]], dim=-1)


def _with_reflections(covariance: Tensor, rng: np.random.Generator) -> Tensor:
    """Add the field as random walls would mirror it, so soon that it interferes with the direct sound."""
    mirrors, per_band = covariance.new_tensor(np.eye(4)).repeat(2, 1, 1), covariance.permute(2, 0, 1)
    for _ in range(rng.integers(1, 5)):
        normal = functional.normalize(covariance.new_tensor(rng.standard_normal(3)), dim=0)
        mirrors[1, 1:, 1:] = mirrors[0, 1:, 1:] - 2 * normal.outer(normal)
        direct, image = mirrors
        gain, interference = early_reflection(_BANDS, rng)
        cross = covariance.new_tensor(interference)[:, None, None] * (_between(direct, image) + _between(image, direct))
        per_band = torch.bmm(_between(direct, direct) + gain**2 * _between(image, image) + cross, per_band)
        per_band /= 1 + gain**2
    return per_band.permute(1, 2, 0)


def _between(first: Tensor, second: Tensor) -> Tensor:
    """(..., 10, 10): gives the covariance between two mixes (..., 4, 4) of W, X, Y and Z."""
    rows, columns = (list(side) for side in zip(*PAIRS, strict=True))
    return product_weights(first[..., rows, :], second[..., columns, :])


@cache
def _diffuse_texture(device: torch.device) -> Tensor:
    """The covariance of 20 s of diffuse noise, with a mean W of 1 in each band."""
    noise = torch.randn(4, 20 * MelCovariance.rate_hz, generator=torch.Generator().manual_seed(0))
    noise[1:] /= 3**0.5
    covariance = to_covariance(MelCovariance()(noise))
    return (covariance / covariance[0].mean(dim=0)).to(device)
