"""A bar chart, in SVG, of how many times faster async is than each other side."""

import math

_COLOURS = {"taichi": "#d95f02", "numba": "#7570b3", "sync": "#1b9e77"}
_WIDTH, _LEFT, _TOP, _BAR, _GAP = 720, 100, 56, 12, 10
_TICKS = (0.5, 1, 2, 4, 8, 16, 32, 64, 128)


def _x(ratio):
    share = math.log(ratio / _TICKS[0], _TICKS[-1] / _TICKS[0])
    return round(_LEFT + (_WIDTH - _LEFT - 30) * min(max(share, 0), 1), 1)


def _text(x, y, words, anchor="start", colour="black"):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def draw(results):
    bars, y = [], _TOP
    for result in results:
        bars.append(_text(_LEFT - 8, y + _BAR + 4, result.name, "end"))
        for side, colour in _COLOURS.items():
            if gain := result.gain_over(side):
                left, right = sorted((_x(1), _x(gain["median"])))
                bars.append(
                    f'<rect x="{left}" y="{y}" width="{right - left:.1f}" height="{_BAR - 1}" fill="{colour}"/>'
                )
                bars.append(_text(right + 4, y + _BAR - 2, f"{gain['median']:.3g}"))
                y += _BAR
        y += _GAP
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {y}" font-family="sans-serif" font-size="11">',
        f'<rect width="{_WIDTH}" height="{y}" fill="white"/>',
        _text(_LEFT, 18, "How many times faster async is than:"),
    ]
    for k, (side, colour) in enumerate(_COLOURS.items()):
        parts.append(_text(_LEFT + 230 + 70 * k, 18, f"&#9632; {side}", colour=colour))
    for tick in _TICKS:
        parts.append(f'<path d="M{_x(tick)} {_TOP - 8}V{y}" stroke="{"black" if tick == 1 else "#ddd"}"/>')
        parts.append(_text(_x(tick), _TOP - 14, f"{tick:g}", "middle"))
    return "\n".join([*parts, *bars, "</svg>\n"])
