"""Lets these tests import bench.detection, which knows sim's faults."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent.parent))
