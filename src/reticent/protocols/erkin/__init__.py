"""Neighbourhoods on encrypted profiles, between a server and a privacy service provider (Erkin, Veugen, Toft and
Lagendijk, "Generating Private Recommendations Efficiently Using Homomorphic Encryption and Data Packing", 2012)."""

from reticent.protocols.erkin.simulation import simulate

__all__ = ["simulate"]
