"""The colours of people, which the page and the video share, and the video's own."""

Colour = tuple[int, int, int]
INK, SOFT, RULE = (232, 235, 241), (152, 163, 182), (50, 60, 76)
BLACK, GROUND, BACK = (11, 14, 20), (32, 40, 53), (22, 27, 36)

_CODES = (
    "ff6b57 3d9bff 2fc46b f5b800 b583ff 19c3d1 ff7ac6 9fcc2e ff9433 "
    "7f92f5 d9a277 5fd9b0 e858e8 8fc7f2 e3d04a f2607f 98a8b8"
)
"""Each shows on light and dark, and under black text. Neighbours differ most."""
COLOUR_CODES = [f"#{code}" for code in _CODES.split()]


def colour_code(identity: int) -> str:
    """Return a person's colour as #rrggbb."""
    return COLOUR_CODES[(identity - 1) % len(COLOUR_CODES)]


def colour_of(identity: int) -> Colour:
    """Return a person's colour as red, green and blue."""
    red, green, blue = bytes.fromhex(colour_code(identity)[1:])
    return red, green, blue
