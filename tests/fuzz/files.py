"""Fuzzers for the readers that are written in Python, chosen by FUZZ_TARGET as in fuzz.cpp.

Any input must give ParseError, or labels that fit the tensor and survive a round trip.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["fibril"]):
    import fibril as fb
    from fibril import _core


def check(tensor, labels, folder):
    if labels is None:
        fb.write(folder / "copy.csv", tensor)
        back = fb.read(folder / "copy.csv")
        assert (back.shape, back.nnz) == (tensor.shape, tensor.nnz)
        return
    assert tuple(map(len, labels.values())) == tensor.shape
    if any(index.hasnans for index in labels.values()):
        return
    try:
        fb.write(folder / "copy.fib", tensor, labels=labels)
    except TypeError:  # Bytes and decimals are labels that only Parquet holds.
        return
    back, kept = fb.read_labelled(folder / "copy.fib")
    assert back.data.tobytes() == tensor.data.tobytes()
    assert all(kept[name].equals(index) for name, index in labels.items())


def read_csv(data, folder):
    (folder / "input.csv").write_bytes(data)
    choice = len(data)
    header = choice % 11 > 1
    if choice % 13 < 3:
        options = {"header": header, "index_base": choice % 2 or None, "pattern": choice % 5 == 0}
        return fb.read(folder / "input.csv", **options), None
    return fb.read_labelled(
        folder / "input.csv",
        axes=[["day"], ["user", "day"], None][choice % 3] if header else [0],
        values=None if choice % 5 == 0 else "amount" if header else -1,
        header=header,
        total_row={0: True, 1: False}.get(choice % 17),
        day_first=[None, True, False, None][choice % 4],
        decimal={0: ",", 1: "."}.get(choice % 7),
    )


def read_labels(data, folder):
    tensor = fb.asarray([[1, 0], [0, 2]])
    _core.write_fib(folder / "input.fib", tensor, data.decode(errors="replace"), None)
    return fb.read_labelled(folder / "input.fib")


def read_parquet(data, folder):
    (folder / "input.parquet").write_bytes(data)
    return fb.read_labelled(folder / "input.parquet")


def main():
    targets = {"csv": read_csv, "labels": read_labels, "parquet": read_parquet}
    read = targets[os.environ["FUZZ_TARGET"]]
    with TemporaryDirectory(dir="/dev/shm") as scratch:

        def fuzz(data):
            try:
                tensor, labels = read(data, Path(scratch))
            except (fb.ParseError, MemoryError):
                return
            check(tensor, labels, Path(scratch))

        atheris.Setup(sys.argv, fuzz)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
