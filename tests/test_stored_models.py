"""Models as earlier versions saved them must keep opening, and computing the same.

`stored/format-N.zip` is never changed. Running this file writes the one for today's format. The weights repeat a short
pattern, so that they take little room.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import torch
from builders import CLASSES, render, two_events

import seldkit
from seldkit.model import FORMAT_VERSION, History
from seldkit.systems.recipes import get_recipe

STORED = Path(__file__).parent / "stored"
RECIPES = {
    "spotlight": {"width": 8},
    "seldnet": {},
    "transformer-1": {"attention_layers": 1},
    "conseq-foa": {},
    "conseq-fast": {},
    "mldct32019": {"features": "logmel"},
}


def probe(folder):
    """The mean size of what each linear layer gives while the model detects."""
    model, sizes = seldkit.load(folder, device="cpu", precision="float32"), []
    for layer in model.system.modules():
        if isinstance(layer, torch.nn.Linear | torch.nn.GRU):
            layer.register_forward_hook(lambda _, __, out: sizes.append(float(out[0].abs().mean())))
    model.detect(render(two_events(0), 3)[:24_000], 24_000)
    return sizes


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_it_opens_and_computes_the_same(version, name, tmp_path):
    shutil.unpack_archive(STORED / f"format-{version}.zip", tmp_path)
    wanted = json.loads((tmp_path / f"{name}.json").read_text())
    assert probe(tmp_path / name) == pytest.approx(wanted, rel=2e-3)
    assert wanted


def test_opening_draws_no_random_numbers_and_imports_nothing_slow(tmp_path):
    shutil.unpack_archive(STORED / f"format-{FORMAT_VERSION}.zip", tmp_path)
    script = f"""import sys, torch, seldkit
state = torch.get_rng_state()
for name in {list(RECIPES)}:
    seldkit.load(name)
print(state.equal(torch.get_rng_state()), {{"scipy", "sympy"}} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "True set()"


def store(folder):
    pattern = torch.randn(31, generator=torch.Generator().manual_seed(0))
    for name, settings in RECIPES.items():
        recipe = get_recipe(name, settings)
        system = recipe.build(CLASSES)
        for weight in system.parameters():
            values = pattern[torch.arange(weight.numel()) % len(pattern)].view_as(weight)
            weight.data = values / weight[0].numel() ** 0.5 if weight.ndim > 1 else 0.5 + values / 10
        seldkit.Model(recipe, system, History()).save(folder / name)
        (folder / f"{name}.json").write_text(json.dumps(probe(folder / name)))
    shutil.make_archive(STORED / f"format-{FORMAT_VERSION}", "zip", folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        store(Path(temporary))
