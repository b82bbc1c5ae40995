"""Matching trees and classes by label, and scoring their agreement."""
