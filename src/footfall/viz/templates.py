"""The templates in web/, and its ES modules inlined for a page that is one file."""

from base64 import b64encode
from importlib.resources import files

from jinja2 import Environment, PackageLoader

_LOADER = PackageLoader("footfall.viz", "web")
TEMPLATES = Environment(loader=_LOADER, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def import_map() -> dict[str, dict[str, str]]:
    """Return an import map that gives each module, as footfall/NAME.js, a data URL.

    The modules name each other in this way as a data URL cannot resolve a relative path.
    """
    folder = files("footfall.viz") / "web"
    scripts = (file for file in folder.iterdir() if file.name.endswith(".js"))
    code = {f"footfall/{file.name}": b64encode(file.read_bytes()).decode() for file in scripts}
    return {"imports": {name: f"data:text/javascript;base64,{text}" for name, text in code.items()}}
