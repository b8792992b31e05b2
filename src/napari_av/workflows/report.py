"""A study's report: one HTML page with no script and nothing from the network."""

from html import escape
from typing import Any
from urllib.parse import quote

import numpy as np

from napari_av.store.layout import THUMBNAIL

_DISTRIBUTIONS = {
    "avr": "AVR",
    "crae_px": "CRAE (px)",
    "crve_px": "CRVE (px)",
    "quality": "Quality",
}
_STYLE = """
:root{color-scheme:light dark}
body{font:15px/1.4 system-ui,sans-serif;max-width:1280px;margin:2em auto;padding:0 1em}
.grid{display:grid;grid-template-columns:repeat(auto-fill,minmax(230px,1fr));gap:1.2em}
figure{margin:0;overflow-wrap:anywhere}
.photo{content-visibility:auto;contain-intrinsic-size:auto 310px}
img{width:100%;aspect-ratio:1;object-fit:contain;background:#000;border-radius:4px}
rect{fill:#4a7fc1} text{font-size:11px;fill:currentColor} small{opacity:.75}
td{padding:.2em 1.5em .2em 0;vertical-align:top;overflow-wrap:anywhere}
td:first-child{font-weight:600;min-width:10em}
"""


def render_report(measured: list[dict[str, Any]], failed: list[dict[str, Any]]) -> str:
    """`measured` is in the order of review."""
    reviewed = sum(row["reviewed"] for row in measured)
    with_avr = sum(row.get("avr") is not None for row in measured)
    charts = (
        _histogram(title, [row.get(column) for row in measured])
        for column, title in _DISTRIBUTIONS.items()
    )
    failures = "".join(
        f"<tr><td>{escape(row['name'])}<td>{escape(row['reason'])}" for row in failed
    )
    return f"""<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><title>napari-av study</title>
<style>{_STYLE}</style>
<h1>Arteries and veins</h1>
<p>{len(measured)} labeled, {with_avr} with an AVR, {reviewed} reviewed, {len(failed)} failed.
All numbers are in <a href="measurements.csv">measurements.csv</a>. For research, not diagnosis.
<h2>Distributions</h2><div class="grid">{"".join(charts)}</div>
<h2>Failures</h2>{f"<table>{failures}</table>" if failed else "<p>None."}
<h2>Photos, most in need of review first</h2>
<p>Arteries are red and veins blue. <code>napari-av view</code> on this folder steps through them.
<div class="grid">{"".join(map(_card, measured))}</div></html>"""


def _card(row: dict[str, Any]) -> str:
    folder = quote(row["name"], errors="surrogateescape")
    avr = "no AVR" if row.get("avr") is None else f"AVR {row['avr']:.3f}"
    remarks = ("reviewed" if row["reviewed"] else "", row.get("quality_causes"), row.get("reason"))
    return (
        f'<figure class="photo"><a href="./{folder}/av.png">'
        f'<img loading="lazy" alt="overlay" src="./{folder}/{THUMBNAIL}"></a>'
        f"<figcaption><b>{escape(row['name'])}</b> {avr}<br>"
        f"<small>{escape('; '.join(map(str, filter(None, remarks))))}</small>"
        "</figcaption></figure>\n"
    )


def _histogram(title: str, column: list[Any]) -> str:
    values = [value for value in column if value is not None]
    if not values:
        return f"<figure><b>{title}</b><br>No values.</figure>"
    counts, edges = np.histogram(values, 24)
    bars = "".join(
        f'<rect x="{10 * i}" y="{80 - height:.1f}" width="9" height="{height:.1f}"/>'
        for i, height in enumerate(80 * counts / counts.max())
    )
    low, median, high = np.percentile(values, (25, 50, 75))
    return (
        f"<figure><b>{title}</b> "
        f"<small>median {median:.3g}, quartiles {low:.3g} to {high:.3g}</small>"
        f'<svg viewBox="0 0 240 96" role="img" aria-label="histogram">{bars}'
        f'<text y="93">{edges[0]:.3g}</text>'
        f'<text x="240" y="93" text-anchor="end">{edges[-1]:.3g}</text></svg></figure>'
    )
