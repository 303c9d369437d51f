"""The cell with which a chapter installs roughlib, as Colab opens a notebook with nothing else."""

import json

from roughlib.book import contents
from roughlib.book.contents import Notebook

TAG = "install"
SOURCE = """\
# Installs roughlib where it is missing, as on Colab. `make save` writes this
# cell, with the repository's address if _config.yml gives one.
from importlib.metadata import distributions

repository = ADDRESS
if not any(distributions(name="roughlib")):
    repository = repository or input("The address of the book's repository: ")
    %pip install --quiet "git+{repository.strip()}\""""


def with_install_cell(notebook: Notebook, address: str) -> Notebook:
    """The notebook with that cell, for this address, after its title."""
    title, *rest = [cell for cell in notebook["cells"] if TAG not in contents.tags(cell)]
    install: contents.Cell = {
        "cell_type": "code",
        "execution_count": None,
        "id": TAG,
        "metadata": {"tags": [TAG, "remove-cell"]},
        "outputs": [],
        "source": SOURCE.replace("ADDRESS", json.dumps(address)),
    }
    return notebook | {"cells": [title, install, *rest]}
