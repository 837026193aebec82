"""An ESP-IDF component."""

from ..library import Library
from . import cmake


def files(library: Library, target: str | None) -> dict[str, str]:
    code = library.files(target)
    return code | {
        "idf_component.yml": 'version: "1.0.0"\ndescription: A model that runs on Pteron\n',
        "CMakeLists.txt": f"{cmake.sources(code)}\nidf_component_register(SRCS ${{pteron_sources}} INCLUDE_DIRS .)\n",
    }
