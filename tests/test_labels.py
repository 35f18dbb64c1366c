import pytest
from builders import save_text

from seldkit import Event, Point, SeldkitError, read_events, write_events
from seldkit.labels import EDITIONS, format_labels, read_classes

TABLE = "label,start,end,azimuth,elevation\ndog,0.5,2,-30.5,10\ndoor slam,1,1.25,170,-5\n"
FRAMES = "3,1,0,-30,10\n4,1,0,-32,10\n4,2,1,170,-5\n"


def summary(events):
    return [(e.label, e.start, e.end, round(e.azimuth, 4), round(e.elevation, 4)) for e in events]


def variants(text):
    yield "\ufeff" + text.replace("\n", "\r\n")
    yield text.replace("\n", "\r")
    yield text.replace(",", ";").replace(".", ",")
    yield text.replace(",", "\t").replace(".", ",")
    yield text.replace(",", ", ").rstrip()
    yield "Take 3, garden\n\n" + text
    yield "Labels;;;;\n;;;;\n" + text.replace(",", ";")
    yield text.replace("\n", ",,\n,,,,\n\n")
    yield "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines())


@pytest.mark.parametrize(
    "text",
    [
        *variants(TABLE),
        *variants(TABLE.partition("\n")[2]),
        TABLE.replace("label,start,end,azimuth,elevation", "Klasse,Beginn,Ende,Azimut,Elevation"),
        "Elevation (deg),notes,AZIMUTH,End Time,Onset,Class\n10,loud,-30.5,2,0.5,dog\n-5,,170,1.25,1.0,door slam\n",
    ],
)
def test_event_tables_as_people_save_them(tmp_path, text):
    events = read_events(save_text(tmp_path / "a.csv", text))
    assert summary(events) == [("dog", 0.5, 2, -30.5, 10), ("door slam", 1, 1.25, 170, -5)]


@pytest.mark.parametrize(
    "text",
    [
        *variants(FRAMES),
        *variants("frame,class,track,azimuth,elevation\n" + FRAMES.replace(",", ".0,")),
        "Class,EL,Az,Source,Frame\n1,10,-30,0,3\n1,10,-32,0,4\n2,-5,170,1,4\n",
    ],
)
def test_frame_files_as_people_save_them(tmp_path, text):
    events = read_events(save_text(tmp_path / "a.csv", text), 2021)
    assert summary(events) == [("baby", 0.3, 0.5, -31, 10.0015), ("crash", 0.4, 0.5, 170, -5)]


def test_a_2019_reference_without_its_header_keeps_its_first_row(tmp_path):
    (event,) = read_events(save_text(tmp_path / "a.csv", "cough,0.5,1,-10,120,2\n"), 2019)
    assert (event.azimuth, event.elevation, event.path[0].distance) == (120, -10, 2)


@pytest.mark.parametrize(
    ("text", "edition", "message"),
    [
        ("title\n\n1,2,0,10,0\n\n2,2,0,ten,0\n", 2021, "line 5: azimuth is 'ten'"),
        ("1,2,0,x,0\n2,2,0,10,0\n", 2021, "line 1: azimuth is 'x'"),
        ("1,2,,,\n2,2,0,10,0\n", 2021, "line 1: has 2 columns"),
        ("1,2,0,10,0\n2,2,0,10\n", 2021, "line 2: has 4 columns"),
        ("1,2,0,10,nan\n", 2021, "line 1: elevation is 'nan'"),
        ("1.5,2,0,10,0\n", 2021, "line 1: frame is 1.5"),
        ("-1,2,0,10,0\n", 2021, "line 1: frame is -1"),
        ("1e12,2,0,10,0\n", 2021, r"line 1: frame is 1e\+12"),
        ("1,12,0,10,0\n", 2021, "line 1: class 12"),
        ("1,2,0,10,120\n", 2021, "line 1: elevation 120"),
        ("1,2,0,10,20,150\n", 2022, "line 1: .*azimuth, elevation and distance"),
        ("1,2,0,0.6,0.8,0\n", 2023, "line 1: .*x, y and z"),
        ("1,2,0,10,20\n", 2024, "line 1: has 5 columns"),
        ("dog,1,2,10,20,3\n", 2021, "line 1: .*add a header"),
        ("label,start,end,azimuth\ndog,1,2,10\n", 2021, "line 1: .*no column named elevation"),
        ("label,start,onset,end,az,el\ndog,1,1,2,10,0\n", 2021, "line 1: .*two columns for start"),
        ("Klasse,Beginn,Ende,Elevation,Azimut\ndog,1,2,10,0\n", 2021, "line 1: .*no column named azimuth"),
        ("dog,1,2,10,0\ncat,3,4,5,0\nTotal,4,6,15,0\n", 2021, "line 3: is the sum"),
        ("n/a,2,3,10,0\n2,2,0,10,0\n", 2021, "line 1: frame is 'n/a'"),
        ("label,start,duration,az,el\ndog,1,2,10,0\n", 2021, "line 1: .*no column named end"),
        ("dog,2,1,10,0\n", 2021, "line 1: the end"),
        ("dog,1,2,1e999,0\n", 2021, "line 1: azimuth is '1e999'"),
        ("dog,0:01,0:02,10,0\ncat,3,4,10,0\n", 2021, "line 1: start is '0:01'"),
        ('dog,"1,234",2,10,0\n', 2021, "line 1: start is '1,234'"),
        ("label,start,end,az,el\n,1,2,10,0\n", 2021, "line 2: the label is empty"),
        ("file,label,start,end,az,el\na,dog,1,2,0,0\nb,dog,1,2,0,0\n", 2021, "line 3: names a second recording"),
        ("Dear diary\n", 2021, "line 1: no labels here"),
    ],
)
def test_faults_get_file_line_and_cause(tmp_path, text, edition, message):
    with pytest.raises(SeldkitError, match=f"a.csv, {message}"):
        read_events(save_text(tmp_path / "a.csv", text), edition)


def test_other_encodings_are_refused_with_the_fix(tmp_path):
    (tmp_path / "a.csv").write_text(TABLE, encoding="utf-16")
    with pytest.raises(SeldkitError, match=r"a\.csv: not UTF-8"):
        read_events(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("edition", "prediction", "reference"),
    [
        (2019, "5,1,-180,0\n", "sound_event_recording,start_time,end_time,ele,azi,dist\nb,0.1,0.1,0,180,1.5\n"),
        *((year, "1,1,0,-1.0,0.0,0.0\n", "1,1,0,180,0\n") for year in (2020, 2021, 2022)),
        (2023, "1,1,0,-1.0,0.0,0.0,0\n", "1,1,0,180,0,150\n"),
        (2024, "1,1,0,-1.0,0.0,0.0,1.5\n", "1,1,0,180,0,150\n"),
        (
            2025,
            *(f"frame,class,source,azimuth,distance,onscreen\n1,1,0,{cells},1\n" for cells in ("0.0,150.0", "0,150")),
        ),
    ],
)
def test_official_files_are_written_exactly(edition, prediction, reference):
    events = [Event.still("b", 0.1, 0.1, 180, 0, distance=1.5, onscreen=True)]
    assert format_labels(events, edition, "ab") == prediction
    assert format_labels(events, edition, "ab", "reference") == reference


def test_2019_submissions_round_to_the_nearest_ten():
    assert format_labels([Event.still("knock", 0, 0, 19, -1)], 2019) == "0,0,20,0\n"


@pytest.mark.parametrize("edition", range(2020, 2026))
@pytest.mark.parametrize("role", ["reference", "prediction"])
def test_moving_events_survive_a_round_trip(tmp_path, edition, role):
    path = tuple(Point(1.05 + n / 10, 20 + 5 * n, 0, 1.25, False) for n in range(4))
    write_events(tmp_path / "a.csv", [Event(EDITIONS[edition].classes[3], 1, 1.4, path)], edition, role=role)
    (event,) = read_events(tmp_path / "a.csv", edition, role=role)
    assert (event.label, event.start, event.end) == (EDITIONS[edition].classes[3], 1, 1.4)
    assert [point.azimuth for point in event.path] == pytest.approx([20, 25, 30, 35])
    assert event.path[0].distance == (1.25 if edition > 2023 or (edition, role) == (2023, "reference") else None)


def test_two_sources_with_one_track_number_stay_apart(tmp_path):
    events = read_events(save_text(tmp_path / "a.csv", "0,1,0,10,0\n0,1,0,-90,0\n1,1,0,-90,0\n1,1,0,10,0\n"))
    assert [[point.azimuth for point in event.path] for event in events] == [[10, 10], [-90, -90]]


@pytest.mark.parametrize("edition", [2024, 2025])
def test_distances_are_never_invented(edition):
    with pytest.raises(SeldkitError, match="needs a distance"):
        format_labels([Event.still("bell", 0, 1, 0, 0)], edition)


def test_labels_stay_text_in_a_spreadsheet_and_files_are_not_overwritten(tmp_path):
    events = [Event.still(name, 0, 1, -5, 0, distance=2, confidence=0.5) for name in ("=1+1", "'=x", 'a,"b"; 犬')]
    write_events(tmp_path / "a.csv", events)
    assert "\n'=1+1," in (tmp_path / "a.csv").read_text(encoding="utf-8")
    with pytest.raises(SeldkitError, match="already exists"):
        write_events(tmp_path / "a.csv", [])
    assert read_events(tmp_path / "a.csv") == events


def test_class_lists(tmp_path):
    assert read_classes(save_text(tmp_path / "c.txt", "\ufeffdog \r\n\r\ndoor slam\r\n")) == ("dog", "door slam")
    with pytest.raises(SeldkitError, match="'dog' twice"):
        read_classes(save_text(tmp_path / "c.txt", "dog\nDog\n"))


def test_real_label_files(shared):
    folder = shared / "recordings" / "labels"
    counts = [len(read_events(folder / "tau2019" / name, 2019)) for name in ("split1_ir0_ov1_1.csv", "split0_36.csv")]
    assert counts == [23, 44]
    for name, rows in ("fold3_room21_mix001.csv", 788), ("fold3_room6_mix001.csv", 2580):
        assert sum(len(event.path) for event in read_events(folder / "starss22" / name, 2022)) == rows
