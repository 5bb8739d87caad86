"""What a file is, going by its name."""

import re
from typing import Literal

JsonKind = Literal["notebook", "canvas", "drawing"]
Kind = Literal["markdown", "text", "code", "config", "html", "pdf", "word", "jsonl", "binary", "secret"] | JsonKind

_EXTENSIONS: dict[Kind, str] = {
    "markdown": "md markdown mdown mkd mdx qmd rmd",
    "code": """py pyi js mjs cjs jsx ts tsx go rs java kt kts scala c h cc cpp cxx hpp cs swift m mm rb php pl lua r jl
        dart ex exs erl hs ml clj zig nim sql css scss less vue svelte proto graphql sol""",
    "config": """sh bash zsh fish ps1 bat cmd yaml yml toml ini cfg conf config json jsonc json5 xml properties tf hcl
        nix gradle cmake mk service plist dockerfile""",
    "html": "html htm xhtml",
    "pdf": "pdf",
    "word": "docx docm",
    "notebook": "ipynb",
    "canvas": "canvas",
    "drawing": "excalidraw",
    "jsonl": "jsonl ndjson",
    "binary": """png jpg jpeg gif webp bmp ico svg tif tiff heic psd mp3 wav flac ogg m4a mp4 mov mkv webm avi zip gz
        bz2 xz zst tar 7z rar jar whl exe dll so dylib o a class pyc wasm bin db db-wal db-shm sqlite sqlite3 onnx woff
        woff2 ttf otf doc rtf odt xls xlsx ppt pptx epub""",
    "secret": "env p12 pfx jks keystore kdbx ppk tfvars tfstate",
}
_KINDS = {extension: kind for kind, extensions in _EXTENSIONS.items() for extension in extensions.split()}
_CONFIG_NAMES = {"dockerfile", "containerfile", "makefile", "justfile", "procfile", "gemfile", "cmakelists.txt"}
_SECRET_NAMES = re.compile(
    r"\.env(rc|\..*)?|\.netrc|\.npmrc|\.pypirc|\.pgpass|\.git-credentials|id_(rsa|dsa|ecdsa|ed25519)(_sk)?"
    r"|(credentials|secrets?)(\.(json|ya?ml|toml|ini|csv))?"
)
_PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif", ".tif", ".tiff")
_CATEGORIES = {"code": "source_code", "config": "config_script"}


def kind_of(path: str) -> Kind:
    name = path.rpartition("/")[2].lower()
    if _SECRET_NAMES.fullmatch(name):
        return "secret"
    if name in _CONFIG_NAMES:
        return "config"
    return _KINDS.get(name.rpartition(".")[2], "text") if "." in name else "text"


def is_picture(path: str) -> bool:
    return path.lower().endswith(_PICTURES)


def category_of(kind: Kind) -> str:
    return _CATEGORIES.get(kind, "knowledge")
