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


def fix_layout(figure: Figure) -> None:
    """Solve the layout once. Otherwise every file solves it again, and draws the figure twice."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)


def png(figure: Figure) -> str:
    """The figure as it is shown. A palette makes the file a third of the size."""
    drawn, packed = io.BytesIO(), io.BytesIO()
    figure.savefig(drawn, format="png", pil_kwargs={"compress_level": 0})
    Image.open(drawn).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(packed, "png")
    return base64.b64encode(packed.getvalue()).decode()


def vectors(figure: Figure) -> dict[str, str]:
    """The figure as PDF and as SVG."""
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
