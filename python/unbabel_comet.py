"""Imports unbabel-comet, whose last release predates the Python and the PyTorch Lightning that it runs on here."""

import functools
import os

# Its cache wraps each key in this private class, which Python 3.14 replaced with a plain tuple.
functools._HashedSeq = tuple
# A checkpoint's settings are not all plain values, and it cannot pass that on to Lightning.
os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"

from comet import load_from_checkpoint
from comet.models import RegressionMetric

__all__ = ["RegressionMetric", "load_from_checkpoint"]
