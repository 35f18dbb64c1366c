from builders import clip_folder
from killer import whole_and_killed


def test_training(data_2021, tmp_path):
    setup = "import seldkit, torch._dynamo; from seldkit.training import loop; loop.CHECKPOINT_EVERY_S = 0"
    settings = {"width": 8, "batch_size": 1, "validations": 1}
    call = f"seldkit.train('spotlight', {str(data_2021)!r}, out, epochs=4, settings={settings}, progress=False)"
    whole, killed = whole_and_killed(setup, call, tmp_path)
    assert killed["weights.safetensors"] == whole["weights.safetensors"]
    assert "model.json" in killed


def test_synthesis(tmp_path):
    call = f"seldkit.synth({str(clip_folder(tmp_path / 'clips'))!r}, out, scenes=20, seconds=3, progress=False)"
    whole, killed = whole_and_killed("import seldkit.synthesis", call, tmp_path)
    assert killed == whole
    assert len(whole) == 50


def test_detection(data_2021, tmp_path):
    call = f"seldkit.detect_files(seldkit.load(device='cpu'), {str(data_2021)!r}, out, progress=False)"
    whole, killed = whole_and_killed("import seldkit.batch, seldkit.model", call, tmp_path)
    assert killed.keys() == whole.keys()
    assert [text.count(b"\n") for text in killed.values()] == [whole[name].count(b"\n") for name in killed]
    assert len(whole) == 13
