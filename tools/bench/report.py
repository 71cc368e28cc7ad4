# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The table of ratios, and the chart of cost against backlog."""

from rows import BACKLOGS, FLAT_MARGIN, SECTIONS, Figure, Row

# stack -> row name -> key -> value
Results = dict[str, dict[str, dict[str, float]]]

HEADINGS = ["Workload", "Unit", "Stock", "Madrigal", "Ratio", "Target", "Holds"]


def lookup(results: Results, stack: str, name: str, figure: Figure) -> float | None:
    value = results[stack].get(name, {}).get(figure.key)
    return None if value is None else value / figure.divisor


def show(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def judge(results: Results, row: Row, figure: Figure) -> list[str]:
    """The cells of one line. The last is yes, NO, ? (not measured) or empty."""
    stock = lookup(results, "stock", row.stock_row or row.name, figure)
    ours = lookup(results, "madrigal", row.name, figure)
    ratio = None
    if stock and ours:
        ratio = ours / stock if figure.more_is_better else stock / ours

    target, holds = "", None
    if figure.ratio:
        target = f"{figure.ratio:g}x"
        holds = ratio >= figure.ratio if ratio else None
    elif figure.limit:
        target = f"at most {figure.limit:g}"
        holds = ours <= figure.limit if ours else None
    elif figure.flat:
        idle = lookup(results, "madrigal", figure.flat, figure)
        target = f"within {FLAT_MARGIN - 1:.0%} of {figure.flat}"
        holds = ours <= idle * FLAT_MARGIN if ours and idle else None

    verdict = {True: "yes", False: "NO", None: "?"}[holds] if target else ""
    times = f"{ratio:,.2f}x" if ratio else "-"
    return [row.name, figure.unit, show(stock), show(ours), times, target, verdict]


def markdown(lines: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(HEADINGS, *lines, strict=True)]
    numeric = [heading in ("Stock", "Madrigal", "Ratio") for heading in HEADINGS]
    layout = list(zip(widths, numeric, strict=True))
    rule = ["-" * (width - 1) + (":" if right else "-") for width, right in layout]

    def line(cells: list[str]) -> str:
        padded = (
            cell.rjust(width) if right else cell.ljust(width)
            for cell, (width, right) in zip(cells, layout, strict=True)
        )
        return f"| {' | '.join(padded)} |"

    return [line(cells) for cells in (HEADINGS, rule, *lines)]


def table(results: Results, wanted: list[Row]) -> str:
    text: list[str] = []
    verdicts: list[str] = []
    for title, rows in SECTIONS.items():
        lines = [judge(results, row, fig) for row in rows if row in wanted for fig in row.figures]
        if lines:
            text += [f"### {title}", "", *markdown(lines), ""]
            verdicts += [cells[-1] for cells in lines]
    held, missed, unknown = (verdicts.count(word) for word in ("yes", "NO", "?"))
    text.append(f"Targets: {held} hold, {missed} missed, {unknown} not measured.")
    return "\n".join(text) + "\n"


def chart(results: Results) -> str | None:
    """An SVG picture, or None while a point is missing."""
    left, right, top, bottom = 80, 560, 40, 320
    backlogs = (0, *BACKLOGS)
    series = {}
    for stack in results:
        for timeouts in ("mixed", "equal"):
            names = ["backlog-0", *(f"backlog-{n}-{timeouts}" for n in BACKLOGS)]
            if any(name not in results[stack] for name in names):
                return None
            series[stack, timeouts] = [results[stack][name]["busy_ns"] for name in names]

    step = 200_000
    ceiling = step * (int(max(max(costs) for costs in series.values())) // step + 1)

    def x(backlog: int) -> float:
        return left + (right - left) * backlog / backlogs[-1]

    def y(instructions: float) -> float:
        return bottom - (bottom - top) * instructions / ceiling

    def label(at_x: float, at_y: float, anchor: str, words: str, colour: str = "#333") -> str:
        place = f'x="{at_x:.0f}" y="{at_y:.0f}" text-anchor="{anchor}"'
        return f'<text {place} fill="{colour}">{words}</text>'

    svg = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 370" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="760" height="370" fill="white"/>',
        label(left, 22, "start", "Instructions for one GMP round trip, whole system"),
        label((left + right) / 2, 360, "middle", "Requests waiting on the same agent"),
    ]
    for tick in range(0, ceiling + 1, step):
        svg.append(f'<path d="M{left} {y(tick):.0f}H{right}" stroke="#ddd"/>')
        svg.append(label(left - 8, y(tick) + 4, "end", f"{tick:,}"))
    svg += [label(x(n), bottom + 18, "middle", f"{n:,}") for n in range(0, backlogs[-1] + 1, 10000)]

    for (stack, timeouts), costs in series.items():
        colour = "#b3541e" if stack == "stock" else "#1f6fb2"
        dashes, shift = ("6 4", -4) if timeouts == "mixed" else ("none", 10)
        points = " ".join(f"{x(n):.0f},{y(c):.0f}" for n, c in zip(backlogs, costs, strict=True))
        svg.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" '
            f'stroke-width="2" stroke-dasharray="{dashes}"/>'
        )
        name = f"{stack.capitalize()}, {timeouts} timeouts"
        svg.append(label(right + 8, y(costs[-1]) + shift, "start", name, colour))
    return "\n".join([*svg, "</svg>", ""])
