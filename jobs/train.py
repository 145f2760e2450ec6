"""`ray-summ train`, for `ray job submit` and for a checkout that is not installed."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from ray_summ.cli import train

    train()
