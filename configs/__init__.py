"""Presets, installed as vidstyle.presets so that --config finds them by name."""
