"""Two rough-set recommenders, as small as the papers allow."""

from roughlib.dataset import Dataset
from roughlib.sources import load_jester, load_movielens
