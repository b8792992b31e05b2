"""A study's report: one HTML page that needs nothing from the network."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, partial
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from napari_av.measure.flags import FLAGS as MEASURED_FLAGS
from napari_av.settings import Settings
from napari_av.store.columns import FLAGS as STUDY_FLAGS
from napari_av.store.layout import LABELS, THUMBNAIL
from napari_av.store.review import DECIDED
from napari_av.workflows.report.charts import HEIGHT, WIDTH
from napari_av.workflows.report.comparisons import between_graders, within_participants
from napari_av.workflows.report.counts import causes
from napari_av.workflows.report.distributions import distributions
from napari_av.workflows.report.methods import describe_methods
from napari_av.workflows.report.photos import ALARMS, RATIOS, Outcome, PhotoRow, Row, read_row


def render_report(
    rows: Sequence[Row],
    settings: Settings,
    version: str,
    second_graders: Mapping[str, Sequence[Row]] | None = None,
    *,
    disc_microns: float | None = None,
    own_masks: bool = False,
) -> str:
    """From the rows of `measurements.csv`, the study's protocol, and other graders' rows."""
    photos = sorted(map(read_row, rows), key=_urgency)
    measured = [photo for photo in photos if photo.outcome == Outcome.MEASURED]
    found = causes(photos)
    graders = between_graders(photos, second_graders or {})
    comparisons = within_participants(photos) + graders
    return _template().render(
        version=version,
        photos=photos,
        outcomes=Counter(photo.outcome for photo in photos),
        ratios={ratio.title: sum(ratio in p.values for p in measured) for ratio in RATIOS},
        causes=found,
        cause_of={name: index for index, cause in enumerate(found) for name in cause.names},
        reviews=Counter(photo.review for photo in photos if photo.review),
        flags=Counter(flag for photo in photos for flag in photo.flags),
        departures=Counter(photo.departure for photo in photos if photo.departure),
        alarms=ALARMS,
        cameras=Counter(photo.optics for photo in photos if photo.outcome != Outcome.FAILED),
        spread=distributions(measured),
        comparisons=comparisons,
        methods=describe_methods(
            photos,
            settings,
            version,
            disc_microns,
            own_masks=own_masks,
            has_agreement=bool(comparisons),
        ),
    )


def _urgency(photo: PhotoRow) -> tuple[bool, bool, float]:
    return photo.outcome == Outcome.FAILED, photo.review in DECIDED, -photo.priority


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["address"] = partial(quote, errors="surrogateescape")
    environment.filters["grouped"] = "{:,}".format
    environment.globals.update(
        Outcome=Outcome,
        FLAGS=MEASURED_FLAGS | STUDY_FLAGS,
        LABELS=LABELS,
        THUMBNAIL=THUMBNAIL,
        WIDTH=WIDTH,
        HEIGHT=HEIGHT,
    )
    return environment.get_template("report.html")
