"""`report.html`: one page that needs no other file. Jinja escapes all text that goes into it."""

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from sonargym.evaluation.reports.sections import Section
from sonargym.version import __version__


def render_report(sections: Sequence[Section], facts: Mapping[str, object]) -> str:
    """The page's HTML.

    Args:
        sections: Its body, in order.
        facts: Listed at its top, such as the settings.
    """
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["data_url"] = _data_url
    page = templates.get_template("report.html.jinja")
    return page.render(sections=sections, facts=facts, version=__version__)


def _data_url(figure: Figure) -> str:
    image = io.BytesIO()
    quick = {"compress_level": 3}
    figure.savefig(image, format="png", dpi=125, metadata={"Software": None}, pil_kwargs=quick)
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
