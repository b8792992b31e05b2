"""The values of a label map."""

BACKGROUND, ARTERY, VEIN, UNCERTAIN = range(4)
CLASS_NAMES = {ARTERY: "artery", VEIN: "vein", UNCERTAIN: "uncertain"}
PALETTES = {
    "standard": {ARTERY: (1.0, 0.2, 0.2), VEIN: (0.2, 0.55, 1.0), UNCERTAIN: (0.3, 0.9, 0.3)},
    "color-blind": {ARTERY: (1.0, 0.8, 0.1), VEIN: (0.2, 0.55, 1.0), UNCERTAIN: (1.0, 1.0, 1.0)},
}
"""For showing labels on a dimmed photo. `av.png` is always pure red and pure blue."""
