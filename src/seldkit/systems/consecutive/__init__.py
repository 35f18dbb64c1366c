"""Kapka and Lewandowski (DCASE 2019): four networks that run one after another."""

from seldkit.systems.consecutive.recipe import ConsecutiveRecipe

__all__ = ["ConsecutiveRecipe"]
