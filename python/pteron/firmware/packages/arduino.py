"""An Arduino library, with an example sketch."""

from ..library import Library


def _sketch(library: Library) -> str:
    config = library.config(library.main_method)
    return f"""\
#include <{library.name}.h>

alignas(PT_ALIGNMENT) static uint8_t memory[{config.upper()}_MEMORY_BYTES];
static pt_method method;

static void report() {{
    char text[128];
    pt_explain(&method, text, sizeof text);
    Serial.println(text);
}}

void setup() {{
    Serial.begin(115200);
    if (pt_load(&method, &{config}, memory, sizeof memory) != PT_OK) report();
}}

void loop() {{
    // Write each input to pt_input_data(&method, index). {library.name}.h has the shapes.
    const unsigned long start = micros();
    if (pt_run(&method) != PT_OK) report();
    // Read each output from pt_output_data(&method, index).
    Serial.print(micros() - start);
    Serial.println(" us");
    delay(1000);
}}
"""


def files(library: Library, target: str | None) -> dict[str, str]:
    name = library.name
    properties = (
        f"name={name}\nversion=1.0.0\nauthor=\nmaintainer=\nsentence=A model that runs on Pteron.\nparagraph=\n"
        f"category=Data Processing\nurl=\narchitectures=*\nincludes={name}.h\n"
    )
    files = {f"src/{path}": text for path, text in library.files(target).items()}
    return files | {"library.properties": properties, f"examples/run_{name}/run_{name}.ino": _sketch(library)}
