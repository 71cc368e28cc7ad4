# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What is measured, and what each figure has to reach."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

KIB = 1024
MIB = 1024 * KIB
SEGMENT_BYTES = 216
MODES = ("prompt", "coalesced", "latency")
BACKLOGS = (1000, 10000, 50000)
FLAT_MARGIN = 1.2


@dataclass(frozen=True)
class Figure:
    """One number from a row's output, and its target if it has one."""

    key: str = "busy_ns"
    unit: str = "instructions"
    divisor: float = 1
    ratio: float | None = None  # at least this many times better than stock
    limit: float | None = None  # at most this
    flat: str | None = None  # within FLAT_MARGIN of our figure in this row

    @property
    def more_is_better(self) -> bool:
        return self.key == "per_second"


@dataclass(frozen=True)
class Row:
    """One command in the guest."""

    name: str
    command: str
    figures: tuple[Figure, ...]
    mode: str = "prompt"
    fabric: str = "pair"
    wall_clock: bool = False  # on two CPUs, without counting instructions
    stock_row: str | None = None  # stock cannot run this: compare with that row


def cost(name: str, args: str, ratio: float | None = None, mode: str = "prompt") -> Row:
    return Row(name, f"madbench {args}", (Figure(ratio=ratio),), mode)


def round_trip(kind: str, window: int, mode: str, ratio: float | None) -> Row:
    count = max(1000, 6 * window)
    return cost(f"{kind}-w{window}-{mode}", f"{kind} -w {window} -n {count}", ratio, mode)


def table(size: int, label: str, count: int, mode: str, ratio: float | None) -> Row:
    segments = -(-size // SEGMENT_BYTES)
    figure = Figure(unit="instructions a segment", divisor=segments, ratio=ratio)
    return Row(f"rmpp-{label}-{mode}", f"madbench rmpp -s {size} -n {count}", (figure,), mode)


def memory() -> Iterator[Row]:
    yield Row("memory-waiting", "madbench waiting -n 8000", (Figure("bytes", "bytes", limit=700),))
    yield Row("memory-unread", "madbench unread -n 8000", (Figure("bytes", "bytes", ratio=1),))


def round_trips() -> Iterator[Row]:
    for kind, windows in (("smp", (1, 4, 64)), ("gmp", (1, 64, 256))):
        for window in windows:
            for mode in MODES:
                yield round_trip(kind, window, mode, 2)
    yield cost("local", "local -n 500", 3)


def backlog() -> Iterator[Row]:
    yield cost("backlog-0", "gmp -n 1000")
    for timeouts, flag in (("equal", ""), ("mixed", " -m")):
        for waiting in BACKLOGS:
            yield Row(
                f"backlog-{waiting}-{timeouts}",
                f"madbench gmp -n 1000 -b {waiting}{flag}",
                (Figure(flat="backlog-0"),),
            )


def rmpp() -> Iterator[Row]:
    for mode in MODES:
        yield table(MIB, "1M", 2, mode, 3)
    yield table(16 * MIB, "16M", 1, "prompt", 3)
    yield cost("rmpp-4K-x5000", f"rmpp -s {4 * KIB} -n 5000", 5)
    yield Row(
        "rmpp-1M-lossy",
        f"madbench rmpp -s {MIB} -n 8",
        (Figure("elapsed_ns", "ms", 1e6, ratio=20),),
        "lossy",
    )


def kernel_api() -> Iterator[Row]:
    for window in (1, 64):
        for mode in MODES:
            yield round_trip("kernel", window, mode, 1.5)
    yield cost("cancel-0", "cancel -n 500")
    yield Row("cancel-10000", "madbench cancel -n 500 -b 10000", (Figure(flat="cancel-0"),))


def lifecycle() -> Iterator[Row]:
    figures = (Figure(ratio=1), Figure("elapsed_ns", "ns elapsed", ratio=1))
    yield Row("timeouts", "madbench timeouts -n 10000", figures)
    yield Row("register", "madbench register -n 500", figures)
    yield Row("open", "madbench open -n 500", figures)


def smp_latency() -> Iterator[Row]:
    figures = (Figure("median_ns", "µs, median", 1e3), Figure("p99_ns", "µs, 99th centile", 1e3))
    for mode in ("prompt", "firmware"):
        yield Row(f"wait-idle-{mode}", "madbench latency -n 100", figures, mode)
        yield Row(f"wait-flood-{mode}", "madbench latency flood -n 100", figures, mode)
    yield Row("wait-sleeper", "madbench latency sleeper -n 100", figures)


def programs() -> Iterator[Row]:
    yield Row("opensm-paths", "with_opensm madbench path -t 8 -n 1000", (Figure(ratio=1),))
    yield Row("cm-connect", "cm_connections 1000", (Figure(ratio=1),))


def capture() -> Iterator[Row]:
    for kind, window, mode in (
        ("smp", 1, "prompt"),
        ("gmp", 1, "prompt"),
        ("gmp", 64, "coalesced"),
    ):
        plain = round_trip(kind, window, mode, None)
        command = f"with_capture {plain.command}"
        yield replace(plain, name=f"capture-{plain.name}", command=command, stock_row=plain.name)


def untuned() -> Iterator[Row]:
    for kind, window in (("smp", 2), ("smp", 16), ("gmp", 3), ("gmp", 500), ("pma", 500)):
        for mode in ("prompt", "coalesced"):
            yield round_trip(kind, window, mode, None)
    for size, label, count in ((200, "200", 300), (1000, "1000", 300), (70 * KIB, "70K", 20)):
        yield table(size, label, count, "prompt", None)
    for lids in (30, 300, 4000):
        command = f"madbench lids -l {lids} -w 4 -n {max(lids, 1000)}"
        yield Row(f"lids-{lids}", command, (Figure(),), fabric="wide")


def wall_clock() -> Iterator[Row]:
    figures = (Figure("per_second", "a second", ratio=1),)
    for kind in ("smp", "gmp"):
        for label, args in (("1-thread", ""), ("8-threads", " -t 8 -1"), ("8-files", " -t 8")):
            command = f"madbench {kind} -n 4000{args}"
            yield Row(f"wall-{kind}-{label}", command, figures, wall_clock=True)


# Memory comes first: what other rows leave to be freed would disturb it.
SECTIONS: dict[str, list[Row]] = {
    "Kernel memory": list(memory()),
    "Round trips through umad": list(round_trips()),
    "A round trip with requests waiting": list(backlog()),
    "RMPP": list(rmpp()),
    "Kernel API": list(kernel_api()),
    "Timeouts, registering and opening": list(lifecycle()),
    "How long an SMP waits while QP1 is busy": list(smp_latency()),
    "Unmodified programs": list(programs()),
    "With both ports captured to a file, beside stock with no capture": list(capture()),
    "Other windows, sizes and destinations": list(untuned()),
    "Wall clock on two CPUs, median of the boots": list(wall_clock()),
}
ROWS = [row for rows in SECTIONS.values() for row in rows]
