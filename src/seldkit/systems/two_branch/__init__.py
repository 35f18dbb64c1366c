"""The SELDnet of DCASE 2019, with one branch for activity and one for angles, and its variant MLDcT32019."""

from seldkit.systems.two_branch.recipe import TwoBranchRecipe

__all__ = ["TwoBranchRecipe"]
