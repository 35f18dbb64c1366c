"""One scene in every form that people's equipment saves, and the forms that must be refused."""

import struct
from datetime import datetime

import numpy as np
import pytest
import soundfile
import soxr
from builders import plane_wave, render, save_audio, save_bwf, save_text, two_events
from hypothesis import given
from hypothesis import strategies as st

import seldkit
from seldkit import SeldkitError, demo, open_recording
from seldkit.audio import Recording, check_samples
from seldkit.audio.arrays import ARRAYS, MicrophoneArray
from seldkit.audio.geometry_file import read_geometry
from seldkit.audio.takes import group_takes
from seldkit.geometry import degrees_between, to_angles, to_vectors

RATE = 24_000
SCENE = demo.make_recording()[: 9 * RATE]
CAPSULES = np.c_[np.ones(4), np.array([[1, 1, 1], [-1, -1, 1], [1, -1, -1], [-1, 1, -1]]) / 3**0.5] / 2
SQUARE = "positions_m = [[0.02, 0.02, 0], [0.02, -0.02, 0], [-0.02, -0.02, 0], [-0.02, 0.02, 0]]"
CUBE = f"positions_m = {[[x, y, z] for x in (0.015, -0.015) for y in (0.015, -0.015) for z in (0.015, -0.015)]}"


def fuma(audio):
    return audio[:, [0, 3, 1, 2]] * [0.5**0.5, 1, 1, 1]


def n3d(audio):
    return audio * [1, 3**0.5, 3**0.5, 3**0.5]


def a_format(audio):
    return audio @ CAPSULES.T


def noise(seconds=1.0, seed=0):
    return np.random.default_rng(seed).normal(0, 0.05, round(seconds * RATE))


def samples(recording):
    return recording.read(0, round(recording.duration_s * RATE), RATE).T


def save_amb(path, audio):
    data = save_audio(path, audio, format="WAVEX", subtype="PCM_24").read_bytes()
    path.write_bytes(data.replace(bytes.fromhex("00001000800000aa00389b71"), bytes.fromhex("2107d3118644c8c1ca000000")))
    return path


def mono_files(folder, audio, names):
    return [save_audio(folder / name, channel, subtype="PCM_24") for name, channel in zip(names, audio.T, strict=True)]


def parts(folder, audio, stamps=("10:00:00", "10:00:04")):
    cut, start = 4 * RATE + 17, 36_000 * RATE
    return [
        save_bwf(folder / "take.wav", audio[:cut], time=stamps[0], reference=start),
        save_bwf(folder / "take_0002.wav", audio[cut:], time=stamps[1], reference=start + cut),
    ]


def with_mix(audio):
    return np.c_[audio[:, :1] + audio[:, 1:2], audio[:, :1] - audio[:, 1:2], audio]


LOSSLESS_FORMS = {
    **{
        kind: lambda d, kind=kind: (save_audio(d / f"a.{kind}", SCENE, subtype="PCM_24"), {})
        for kind in ("wav", "rf64", "w64", "flac", "caf", "aiff")
    },
    "amb": lambda d: (save_amb(d / "a.amb", fuma(SCENE)), {}),
    "amb renamed, second order": lambda d: (save_amb(d / "a.wav", np.c_[fuma(SCENE), SCENE[:, :2]]), {}),
    "n3d": lambda d: (save_audio(d / "a.wav", n3d(SCENE), subtype="FLOAT"), {"input_format": "n3d"}),
    "second order": lambda d: (save_audio(d / "a.wav", np.c_[SCENE, SCENE, SCENE[:, 0]], subtype="PCM_24"), {}),
    "8 of third order": lambda d: (save_bwf(d / "a.wav", np.c_[SCENE, SCENE]), {"input_format": "ambix"}),
    "rec mode": lambda d: (save_bwf(d / "a.wav", fuma(SCENE), history="T=H3-VR; Rec Mode=FuMa; Mic Position=X"), {}),
    "bext tracks": lambda d: (
        save_bwf(d / "a.wav", fuma(SCENE), description="zTRK1=W\r\nzTRK2=X\r\nzTRK3=Y\r\nzTRK4=Z\r\n"),
        {},
    ),
    "ixml tracks": lambda d: (save_bwf(d / "a.wav", with_mix(fuma(SCENE)), tracks="L R W X Y Z"), {}),
    "channels": lambda d: (save_bwf(d / "a.wav", with_mix(SCENE[:, ::-1])), {"channels": [6, 5, 4, 3]}),
    "mono by number": lambda d: (mono_files(d, SCENE, [f"a_Tr{n}.wav" for n in "1234"]), {}),
    "mono by letter": lambda d: (sorted(mono_files(d, SCENE, [f"a_{n}.wav" for n in "WYZX"])), {}),
    "mono fuma": lambda d: (mono_files(d, fuma(SCENE), [f"{n}.wav" for n in "wxyz"]), {"input_format": "fuma"}),
    "parts": lambda d: (parts(d, SCENE), {}),
    "mono parts": lambda d: (
        mono_files(d, SCENE[:999], [f"a_Tr{n}.wav" for n in "1234"])
        + mono_files(d, SCENE[999:], [f"a_Tr{n}-0001.wav" for n in "1234"]),
        {},
    ),
    "upside down": lambda d: (SCENE * [1, -1, -1, 1], {"sample_rate": RATE, "mounting": "upside-down"}),
}


@pytest.mark.parametrize("form", LOSSLESS_FORMS)
def test_every_lossless_form_gives_the_same_samples(tmp_path, form):
    audio, options = LOSSLESS_FORMS[form](tmp_path)
    assert np.abs(samples(open_recording(audio, **options)) - SCENE).max() < 1e-6


def test_the_other_forms_give_the_same_events(tmp_path):
    model = seldkit.load()
    with soundfile.SoundFile(tmp_path / "a.ogg", "w", RATE, 4, compression_level=0.1) as file:
        for block in np.array_split(SCENE, 9):
            file.write(block)
    forms = [
        tmp_path / "a.ogg",
        save_audio(tmp_path / "b.wav", soxr.resample(SCENE, RATE, 96_000), 96_000, subtype="PCM_24"),
        save_bwf(tmp_path / "c.wav", a_format(SCENE), tracks="FLU FRD BLD BRU"),
    ]
    expected = model.detect(SCENE, RATE)
    assert [event.label for event in expected] == ["rain", "chainsaw"]
    for path in forms:
        events = model.detect(path)
        assert {event.label for event in events} == {"rain", "chainsaw"}
        for ours in expected:
            theirs = [event for event in events if event.label == ours.label]
            assert (theirs[0].start, theirs[-1].end) == pytest.approx((ours.start, ours.end), abs=0.31)
            assert max(degrees_between(ours.azimuth, ours.elevation, e.azimuth, e.elevation) for e in theirs) < 10


@pytest.mark.parametrize(
    ("mounting", "in_the_room"),
    [("upside-down", [2, -3, -6]), ("end-fire", [6, 3, -2]), ("end-fire-inverted", [6, -3, 2])],
)
def test_mountings(mounting, in_the_room):
    recording = open_recording(plane_wave(noise(), *to_angles([2, 3, 6])), RATE, mounting=mounting)
    np.testing.assert_allclose(samples(recording), plane_wave(noise(), *to_angles(in_the_room)), atol=1e-6)


def heard_by(array, azimuth, elevation):
    """Delays and gains worked out here, apart from the package's model of the array."""
    positions = np.array(array.positions_m)
    ahead = positions @ to_vectors(azimuth, elevation)
    gains = 1 - array.directivity + array.directivity * ahead / np.linalg.norm(positions, axis=1)
    hertz = np.fft.rfftfreq(RATE, 1 / RATE)[:, None]
    spectrum = np.fft.rfft(noise())[:, None] * ((hertz > 300) & (hertz < 1500))
    return np.fft.irfft(spectrum * gains * np.exp(2j * np.pi * hertz * ahead / 343), axis=0)


@pytest.mark.parametrize("direction", [(0, 0), (70, 30), (-150, -45)])
@pytest.mark.parametrize("geometry", [CUBE, None])
def test_an_array_becomes_the_plane_wave_that_it_heard(tmp_path, geometry, direction):
    options = {"array": save_text(tmp_path / "a.toml", geometry)} if geometry else {"input_format": "a-format"}
    array = read_geometry(options["array"]) if geometry else ARRAYS["a-format"]
    encoded = samples(open_recording(heard_by(array, *direction), RATE, **options))
    expected = plane_wave(heard_by(MicrophoneArray(((1e-9, 0, 0),)), 0, 0)[:, 0], *direction)
    assert np.linalg.norm(encoded - expected) < 0.15 * np.linalg.norm(expected)


def test_a_rigid_sphere_has_its_textbook_limits():
    """Unnoticed by long waves, but for half as much delay again; doubles the pressure of short ones on its lit side."""
    array = MicrophoneArray(((0.042, 0, 0),), rigid=True)
    low, high = array.responses(np.array([50.0, 24_000]), np.array([[1.0, 0, 0]]))[:, 0, 0]
    assert low == pytest.approx(np.exp(1.5j * 2 * np.pi * 50 / 343 * 0.042), abs=2e-3)
    assert abs(high) == pytest.approx(2, abs=0.05)


def test_a_flat_array_gives_azimuths_and_says_what_it_cannot_tell(tmp_path):
    geometry = save_text(tmp_path / "a.toml", SQUARE)
    audio = heard_by(read_geometry(geometry), 110, 30)
    recording = open_recording(audio, RATE, array=geometry)
    w, y, z, x = samples(recording).T
    assert to_angles([w @ x, w @ y, w @ z]) == pytest.approx((110, 0), abs=3)
    assert "cannot tell up from down" in recording.reading
    with pytest.raises(SeldkitError, match="does not lie level"):
        open_recording(audio, RATE, array=geometry, mounting="end-fire")


@pytest.mark.parametrize("rate", [24_000, 44_100])
def test_encoded_stretches_join_without_a_seam(rate):
    recording = Recording(np.random.default_rng(0).normal(size=(rate, 4)), rate, "dcase-mic")
    edges = [-700, -100, 333, 334, 9001, 23_990, 24_500, 30_000]
    joined = np.hstack([recording.read(a, b, RATE) for a, b in zip(edges, edges[1:], strict=False)])  # noqa: RUF007
    np.testing.assert_allclose(joined, recording.read(-700, 30_000, RATE), atol=2e-3)
    assert joined[:, 700:24_700].all()


def test_the_real_mic_and_foa_clips_agree(shared):
    model = seldkit.load("seldnet")
    clips = (shared / "recordings/tau2019" / kind / "split1_ir0_ov1_1.wav" for kind in ("foa_dev", "mic_dev"))
    foa, mic = (max(model.detect(clip), key=lambda event: event.confidence) for clip in clips)
    assert foa.label == mic.label == "cough"
    assert degrees_between(foa.azimuth, foa.elevation, mic.azimuth, mic.elevation) < 15


def test_real_files_are_accepted_as_they_are_and_refused_as_anything_else(shared):
    folder = shared / "recordings"
    for path in *folder.glob("starss22/*.wav"), folder / "other/Beach.1.wav":
        ambix = samples(open_recording(path))
        for convert in (fuma, n3d, a_format) if len(ambix) > RATE else ():
            with pytest.raises(SeldkitError, match="does not look like ambix"):
                open_recording(convert(ambix), RATE)
    for name, advice in {
        "other/BF_rec3.ogg": "fuma",
        "other/HOA3_rec1_01-08ch.ogg": "n3d",
        "tau2019/foa_dev/split1_ir0_ov1_1.wav": "n3d",
        "tau2019/mic_dev/split1_ir0_ov1_1.wav": "a-format .* dcase-mic",
    }.items():
        with pytest.raises(SeldkitError, match=f"Pass --input-format {advice}"):
            open_recording(*soundfile.read(folder / name), channels=[1, 2, 3, 4])


def test_the_end_of_a_real_ogg_file_is_read_in_its_place(shared):
    path = shared / "recordings/other/BF_rec3.ogg"
    whole, rate = soundfile.read(path, dtype="float32")
    np.testing.assert_array_equal(Recording(path).read(len(whole) - 2000, len(whole), rate).T, whole[-2000:])


HISS = np.random.default_rng(1).normal(size=(3 * RATE, 4))


@pytest.mark.parametrize(
    "audio",
    [
        SCENE[RATE : RATE + 100],
        SCENE[5 * RATE : 5 * RATE + 6000],
        SCENE * 1e-12,
        SCENE * 1e30,
        np.zeros((RATE, 4)),
        HISS,
        plane_wave(noise(), 0, 0),
        plane_wave(noise(), 90, 0),
        plane_wave(noise(), 0, 90),
        plane_wave(noise(), 45, 35.264),
        plane_wave(noise(3), 0, 20) + plane_wave(noise(3, seed=2), 180, -30),
        plane_wave(np.sin(np.arange(RATE) / 3), 0, 0),
        render(two_events(1), 3) + HISS / 100,
        render([seldkit.Event.still("low", 0.5, 2, 30, 0)], 3) * [1, 1, 0, 1],
        *(plane_wave(noise(3), 30, 10) + HISS * level for level in (0.01, 0.03, 0.05, 0.1)),
    ],
    ids=lambda _: "",
)
def test_unusual_ambix_is_not_refused(audio):
    assert open_recording(audio, RATE).reading.startswith("read as ambix (the default)")


@pytest.mark.parametrize(
    ("audio", "cause", "settling"),
    [
        (fuma(SCENE), "Pass --input-format fuma", {"input_format": "fuma"}),
        (fuma(plane_wave(noise(), 0, 0)), "Pass --input-format fuma", {"input_format": "fuma"}),
        (np.pad(fuma(SCENE[5 * RATE :][: 2 * RATE]), ((RATE, 20 * RATE), (0, 0))), "fuma", {"input_format": "ambix"}),
        (n3d(SCENE), "Pass --input-format n3d", {"input_format": "n3d"}),
        (a_format(SCENE), "raw capsule.*a-format", {"input_format": "a-format"}),
        (SCENE * [0, 1, 1, 1], "channel 1 is silent.*--no-check", {"check": False}),
        (SCENE * [1, 1e-4, 1, 1], "channel 2 is silent", {"check": False}),
        (SCENE * [1, 1, 1, 0], "channel 4 is silent", {"check": False}),
        (plane_wave(noise(), 30, 40) * [1, 1, 0, 1], r"\(Z\) is silent", {"input_format": "ambix"}),
        (SCENE[:, [0, 0, 0, 0]], "copies of one signal", {"check": False}),
        (SCENE[:, [0, 1, 0, 1]], "channel 3 is a copy of channel 1", {"check": False}),
        (with_mix(SCENE), "6 channel.*--channels", {"channels": [3, 4, 5, 6]}),
    ],
    ids=lambda _: "",
)
def test_a_misread_is_refused_until_settled(audio, cause, settling):
    with pytest.raises(SeldkitError, match=cause):
        open_recording(audio, RATE)
    assert open_recording(audio, RATE, **settling).sample_count == len(audio)


def test_a_named_format_settles_no_dead_capsule_and_no_choice_of_channels():
    with pytest.raises(SeldkitError, match="channel 3 is silent"):
        open_recording(a_format(SCENE) * [1, 1, 0, 1], RATE, input_format="a-format")
    with pytest.raises(SeldkitError, match="first four of its 6 channels"):
        open_recording(np.c_[a_format(SCENE)[:, :2], SCENE], RATE, input_format="ambix")


def test_a_block_of_a_stream_is_judged_once_it_holds_enough():
    assert not check_samples(np.zeros((RATE, 4)), RATE)
    assert check_samples(SCENE, RATE)
    assert check_samples(fuma(SCENE), RATE, settled=True)
    with pytest.raises(SeldkitError, match="sound card: does not look like ambix"):
        check_samples(fuma(SCENE), RATE, name="sound card")


def test_files_without_height_that_say_so_are_read_with_a_remark(tmp_path):
    level = plane_wave(noise(), 30, 40) * [1, 1, 0, 1]
    amb = save_amb(tmp_path / "a.amb", fuma(level)[:, :3])
    for path in amb, save_bwf(tmp_path / "b.wav", level, originator="ZOOM Handy Recorder H2n"):
        recording = open_recording(path)
        np.testing.assert_allclose(samples(recording), level, atol=1e-6)
        assert "Z is silent" in recording.reading


def test_the_reading_gives_the_reason(tmp_path):
    amb = save_amb(tmp_path / "a.amb", fuma(SCENE))
    assert open_recording(amb).reading == "read as fuma (it is an .amb file); the audio fits"
    assert open_recording(amb, input_format="n3d").reading == "read as n3d (as asked); the file itself says fuma"
    raw = save_bwf(tmp_path / "b.wav", a_format(SCENE), history="Rec Mode=Ambisonics A; Mic Position=Endfire")
    with pytest.raises(SeldkitError, match=r"'Endfire'.*--mounting"):
        open_recording(raw)
    assert "a-format (the recorder noted" in open_recording(raw, mounting="end-fire").reading


@pytest.mark.parametrize(
    ("time", "reference_s", "start"),
    [
        ("23.59.58", 0, datetime(2024, 5, 17, 23, 59, 58)),
        ("10:00:01", 36_000.5, datetime(2024, 5, 17, 10, 0, 0, 500_000)),
        ("10:00:01", 3600, datetime(2024, 5, 17, 10, 0, 1)),  # a timecode that is not the time of day
        ("later", 0, None),
    ],
)
def test_start_time(tmp_path, time, reference_s, start):
    path = save_bwf(tmp_path / "a.wav", SCENE[:99], time=time, reference=round(reference_s * RATE))
    assert open_recording(path).start_time == start


def test_files_are_grouped_only_on_evidence(tmp_path):
    split, apart = parts(tmp_path / "1", SCENE), parts(tmp_path / "2", SCENE, ("10:00:00", "10:07:00"))
    mono = mono_files(tmp_path, SCENE[:99], [f"a_{n}.wav" for n in "1234"])
    takes = [save_audio(tmp_path / f"b_{n}.wav", SCENE[:99]) for n in "1234"]
    stereo = parts(tmp_path / "3", SCENE[:, :2])
    groups = group_takes([*split[::-1], *apart, *stereo, *mono[::-1], *takes])
    assert groups == [tuple(split), *zip(apart), *zip(stereo), tuple(mono), *zip(takes)]
    assert open_recording(split).fingerprint() == open_recording(save_bwf(tmp_path / "c.wav", SCENE)).fingerprint()
    with pytest.raises(SeldkitError, match=r"a_4\.wav: has 50 samples, but .*a_1\.wav has 99"):
        open_recording([*mono[:3], save_audio(mono[3], SCENE[:50, 0])])


@pytest.mark.parametrize("kind", ["wav", "rf64", "w64", "flac", "ogg", "caf", "aiff"])
def test_a_cut_off_file_is_refused_in_any_container(tmp_path, kind):
    path = save_audio(tmp_path / f"a.{kind}", SCENE[5 * RATE : 7 * RATE])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(SeldkitError, match=f"a.{kind}: .*cut off"):
        samples(open_recording(path))


def test_a_wav_from_a_pipe_is_not_taken_for_cut_off(tmp_path):
    data = save_audio(tmp_path / "a.wav", SCENE[:RATE]).read_bytes()
    (tmp_path / "a.wav").write_bytes(data[:40] + struct.pack("<I", 0xFFFF_FFFF) + data[44:])
    assert open_recording(tmp_path / "a.wav").sample_count == RATE


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SQUARE.replace("0.02", "20"), "Give metres"),
        (SQUARE.replace("positions_m", "positions"), "'positions': Extra"),
        ("positions_m = [[0, 0, 0], [0.01, 0, 0], [0.02, 0, 0]]", "on a line"),
        ("positions_m = [[0, 0, 0], [0.01, 0]]", "entry 2"),
        ("directions = [[0, 0], [90, 0], [0, 90]]", "with radius_m"),
        (f"radius_m = 0.1\ndirections = {[[n, n] for n in range(65)]}", "3 to 64"),
        ("x,y,z\n0,0,1", "not TOML"),
        ("positions_m = " + "[" * 5000, "not TOML"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_geometry_is_named(tmp_path, text, cause):
    with pytest.raises(SeldkitError, match=f"a.toml: .*{cause}"):
        read_geometry(save_text(tmp_path / "a.toml", text))


NUMBERS = st.floats(-0.1, 0.1) | st.sampled_from([0, 0.03, -0.03, 90])
JUNK = st.floats() | st.integers() | st.sampled_from(["rigid", "cardioid", "", [], [[]]])


@given(
    st.fixed_dictionaries({"positions_m": st.lists(st.lists(NUMBERS, min_size=3, max_size=3), min_size=3, max_size=5)})
    | st.fixed_dictionaries(
        {"directions": st.lists(st.lists(st.integers(-91, 91), min_size=2, max_size=2), min_size=3, max_size=5)},
        optional={"radius_m": NUMBERS, "baffle": st.just("rigid"), "pattern": st.just("cardioid")},
    ),
    st.dictionaries(st.sampled_from(["positions_m", "directions", "radius_m", "baffle", "x"]), JUNK, max_size=1),
)
def test_any_geometry_is_refused_or_encodes_to_finite_audio(tmp_path, sound, junk):
    path = save_text(tmp_path / "a.toml", "\n".join(f"{key} = {value!r}" for key, value in (sound | junk).items()))
    try:
        array = read_geometry(path)
    except SeldkitError as error:
        assert str(error).startswith(str(path))
        return
    assert np.abs(Recording(np.eye(99, len(array.positions_m)), 8000, array).read(0, 99, 8000)).max() < 50


@given(st.lists(st.tuples(st.integers(0, 1100), st.integers(0, 255)), min_size=1, max_size=6))
def test_a_damaged_header_is_read_or_refused(tmp_path, changes):
    path = save_bwf(tmp_path / "a.wav", SCENE[:2000], tracks="W Y Z X", reference=5)
    data = bytearray(path.read_bytes())
    for place, value in changes:
        data[place] = value
    path.write_bytes(data)
    try:
        recording = open_recording(path)
        recording.clock_time(1)
        assert np.isfinite(recording.read(0, 100, RATE)).all()
    except SeldkitError as error:
        assert str(error).startswith(str(path))
