"""A figure's files, as text for a notebook: small, and the same on every run."""

import base64
import io
import zlib
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from PIL import Image

UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
# Publishers refuse the Type 3 fonts of the default. Without a salt, an SVG's ids are random.
VECTOR_SETTINGS: Any = {"pdf.fonttype": 42, "svg.hashsalt": "roughlib"}


def png(figure: Figure) -> str:
    """The figure as it is shown. A palette makes the file a third of the size."""
    drawn, packed = io.BytesIO(), io.BytesIO()
    figure.savefig(drawn, format="png")
    Image.open(drawn).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(packed, "png")
    return base64.b64encode(packed.getvalue()).decode()


def vectors(figure: Figure) -> dict[str, str]:
    """The figure, once drawn, as PDF and as SVG."""
    figure.set_layout_engine(None)  # keep the layout as drawn: solving it is half of the time
    files = {}
    for kind, metadata in UNDATED.items():
        drawn = io.BytesIO()
        with mpl.rc_context(VECTOR_SETTINGS):
            figure.savefig(drawn, format=kind, metadata=metadata)
        files[kind] = base64.b64encode(zlib.compress(drawn.getvalue(), 9)).decode()
    return files


def unpack(vector: str) -> bytes:
    """The file behind one of `vectors`."""
    return zlib.decompress(base64.b64decode(vector))
