"""A note of Obsidian's Excalidraw plugin, without the drawing's data and the words that every such note has."""

import re

_SCAFFOLD = re.compile(
    r"""^==⚠\ +Switch\ to\ EXCALIDRAW\ VIEW.*
      | ^\#\#?\ (?:Excalidraw\ Data|Text\ Elements|Element\ Links|Embedded\ [Ff]iles|Drawing)$
      | ^%%$
      | ^```(?:compressed-json\n|json\n(?=\s*+\{\s*+"type":\ ?"excalidraw"))(?s:.*?)(?:^```$|\Z)
      | \ \^[\w-]{8,}$                 # the id of a text
      | ^(?:[0-9a-f]{40}|\w{8}):\ (?=\[\[|https?://|\$\$)  # and of a picture or link
    """,
    re.MULTILINE | re.VERBOSE,
)


def without_drawing(text: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", _SCAFFOLD.sub("", "\n".join(line.rstrip() for line in text.split("\n")))).strip()
