import json
import sys

import numpy as np
import onnxruntime
import pytest
import torch
from builders import CLASSES, render, two_events

import seldkit
from seldkit.audio import Recording
from seldkit.features import RecordingFeatures
from seldkit.model import History


def opened(path):
    session = onnxruntime.InferenceSession(path)
    return session, json.loads(session.get_modelmeta().custom_metadata_map["seldkit"])


def rounded(events):
    return [(e.label, round(e.start, 2), round(e.end, 2), round(e.azimuth), round(e.elevation)) for e in events]


def test_spotlight_in_onnx_runtime_gives_the_same_events(spotlight, tmp_path, cli):
    assert cli("export", spotlight, "--out", tmp_path / "m.onnx")[0] == 0
    assert "already exists" in cli("export", spotlight, "--out", tmp_path / "m.onnx")[2]
    session, settings = opened(tmp_path / "m.onnx")
    model, twin = (seldkit.load(spotlight, device="cpu", precision="float32") for _ in range(2))
    names = "views", "looks", "steps", "directions"
    twin.system.network.encoder.convolved = lambda views, _: views
    twin.system.network.answer = lambda *inputs: torch.from_numpy(
        session.run(None, {name: tensor.numpy() for name, tensor in zip(names, inputs, strict=True)})[0]
    )
    assert settings["classes"] == list(model.classes)
    for scenes in 1, 5:
        audio = np.concatenate([render(two_events(n), 3) for n in range(scenes)])
        assert rounded(twin.detect(audio, 24_000)) == rounded(model.detect(audio, 24_000)) != []


def test_seldnet_in_onnx_runtime_gives_the_same_events_from_its_settings(tmp_path):
    from seldkit.demo import RATE_HZ, make_recording

    model = seldkit.load("seldnet", device="cpu", precision="float32")
    session, settings = opened(seldkit.export(model, tmp_path / "m.onnx"))
    audio = make_recording()[4 * RATE_HZ :][: settings["window_steps"] * RATE_HZ // 10]
    features = RecordingFeatures(model.system.front_end, Recording(audio, settings["sample_rate_hz"]))
    levelled = model.system.read_levelled(features, 0, len(features))[1].numpy()
    maps = ((levelled - settings["feature_mean"]) / settings["feature_deviation"]).astype(np.float32)
    vectors = session.run(None, {"features": maps.transpose(2, 0, 1)[None]})[0]
    assert sorted(rounded(model.system.decode(vectors))) == sorted(rounded(model.detect(audio, RATE_HZ))) != []


@pytest.mark.parametrize("name", ["residual-gru", "transformer-1"])
def test_any_length_and_batch(tmp_path, name):
    recipe = seldkit.RECIPES[name]
    system = recipe.build(CLASSES).eval()
    session, _ = opened(seldkit.export(seldkit.Model(recipe, system, History()), tmp_path / "m.onnx"))
    for batch, frames in (1, 5), (2, 185):
        maps = torch.randn(batch, 7, frames, 64, generator=torch.Generator().manual_seed(0))
        wanted = system.network(maps).detach().numpy()
        np.testing.assert_allclose(session.run(None, {"features": maps.numpy()})[0], wanted, atol=1e-5)


def test_refusals(tmp_path, monkeypatch):
    recipe = seldkit.RECIPES["conseq-fast"]
    with pytest.raises(seldkit.SeldkitError, match="cannot be exported"):
        seldkit.export(seldkit.Model(recipe, recipe.build(CLASSES), History()), tmp_path / "m.onnx")
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(seldkit.SeldkitError, match="pip install onnx"):
        seldkit.export("seldnet", tmp_path / "m.onnx")
