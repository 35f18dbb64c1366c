"""Yalta, Sumiyoshi and Kawaguchi (Hitachi, DCASE 2021): one vector a class, whose length is its activity."""

from seldkit.systems.accdoa.recipe import AccdoaRecipe

__all__ = ["AccdoaRecipe"]
