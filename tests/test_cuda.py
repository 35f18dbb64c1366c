"""What needs a CUDA card. With one, the other tests run on it too, wherever they leave the device to `auto`."""

import pytest
import torch
from builders import render, two_events

import seldkit

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")


@pytest.mark.parametrize("recipe", seldkit.RECIPES)
def test_every_recipe_trains_on_the_card_and_opens_on_a_cpu(recipe, data_2019, tmp_path):
    settings = {"batch_size": 2, "validations": 1}
    model = seldkit.train(recipe, data_2019, tmp_path, epochs=2, settings=settings, device="cuda", progress=False)
    assert model.system.device.type == "cuda"
    reopened = seldkit.load(tmp_path, device="cpu").system.state_dict()
    torch.testing.assert_close(reopened, model.system.state_dict(), check_device=False)


@pytest.mark.parametrize("name", ["trained", "spotlight"])
def test_the_card_finds_what_the_cpu_finds(name, request):
    folder, audio = request.getfixturevalue(name), render(two_events(1), 3)
    on_cpu, on_card = (
        [(e.label, e.start, e.end, e.azimuth, e.elevation) for e in model.detect(audio, 24_000)]
        for model in (seldkit.load(folder, device=device, precision="float32") for device in ("cpu", "cuda"))
    )
    assert on_cpu
    assert on_card == [pytest.approx(event, abs=0.1) for event in on_cpu]
