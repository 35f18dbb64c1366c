"""Where the public data sets are published. The checksums are those that other projects record for these files."""

from dataclasses import dataclass

# The name and MD5 of each part of one zip archive, in order.
Archive = dict[str, str]


@dataclass(frozen=True)
class Record:
    number: int
    archives: tuple[Archive, ...]


@dataclass(frozen=True)
class Release:
    title: str
    licence: str
    development: Record
    evaluation: Record | None = None


def _record(number: int, checksums: dict[str, str]) -> Record:
    archives: dict[str, Archive] = {}
    for name, md5 in checksums.items():
        archives.setdefault(name.partition(".")[0], {})[name] = md5
    return Record(number, tuple(archives.values()))


RELEASES = {
    "tau2019": Release(
        "TAU Spatial Sound Events 2019",
        "Tampere University's own: non-commercial experiments only, and its notice must stay with every copy",
        _record(
            2599196,
            {
                "metadata_dev.zip": "c2e5c8b0ab430dfd76c497325171245d",
                "foa_dev.z01": "bd5b18a47a3ed96e80069baa6b221a5a",
                "foa_dev.z02": "5194ebf43ae095190ed78691ec9889b1",
                "foa_dev.zip": "2154ad0d9e1e45bfc933b39591b49206",
            },
        ),
        _record(
            3377088,
            {
                "metadata_eval.zip": "a0ec7640284ade0744dfe299f7ba107b",
                "foa_eval.zip": "4a8ca8bfb69d7c154a56a672e3b635d5",
            },
        ),
    ),
    "tau-nigens2020": Release(
        "TAU-NIGENS Spatial Sound Events 2020",
        "CC BY-NC 4.0",
        _record(
            4064792,
            {
                "metadata_dev.zip": "979f5551e987ed247404b80a2f1c3db1",
                "foa_dev.z01": "86acab46854a57f5ba3e5b80a19c01b5",
                "foa_dev.z02": "363c8c159be003271c05a71a57b2ced4",
                "foa_dev.zip": "6aad48e7346884b3929245e7553fd97d",
            },
        ),
        _record(
            4064792,
            {
                "metadata_eval.zip": "f3584166d9a63b43c1e301b6fb722293",
                "foa_eval.zip": "24c6ce2441df242d4e3b61e9bb27d0d7",
            },
        ),
    ),
    "tau-nigens2021": Release(
        "TAU-NIGENS Spatial Sound Events 2021",
        "CC BY-NC 4.0",
        _record(
            5476980,
            {
                "metadata_dev.zip": "cd8cd8b4dc9a3e3df91ac55c1ccf73b7",
                "foa_dev.z01": "270a94dc5cd183ea6532c5a3f6e9036c",
                "foa_dev.zip": "80648b5f64b1b4a824084560f1334f54",
            },
        ),
        _record(
            5476980,
            {
                "metadata_eval.zip": "11c021253c8b55fd74083bd0a35c2ee4",
                "foa_eval.zip": "591f8d2b500a671ae34822b4ff1e0889",
            },
        ),
    ),
    "starss22": Release(
        "STARSS22, version 1.0",
        "MIT",
        _record(
            6387880,
            {
                "metadata_dev.zip": "b460e17e0848c49f03f238afb89fa87e",
                "foa_dev.zip": "165dd033b262dc11a8853635c1def59b",
            },
        ),
    ),
    "starss23": Release(
        "STARSS23, version 1.1",
        "MIT",
        _record(
            7880637,
            {
                "metadata_dev.zip": "e73af95a6d5f3f7e009ac6a70804f44a",
                "foa_dev.zip": "316b834ee6393c22862c314cc3c7ebb0",
            },
        ),
        _record(7880637, {"foa_eval.zip": "7caa61bb6ea997f5bfac5b20177f505a"}),
    ),
}
