"""The DCASE Task 3 metrics of 2019 to 2025. Nothing here imports PyTorch."""

from seldkit.scoring.scorer import Scorer
from seldkit.scoring.scores import Scores

__all__ = ["Scorer", "Scores"]
