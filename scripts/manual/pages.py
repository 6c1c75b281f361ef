"""MkDocs hooks, for the pages that are not in docs/.

Links are written for the repository. Each file or folder that one leads to outside docs/ gets a
page, at which the link is then pointed.
"""

import inspect
import posixpath
import re
from pathlib import Path

from mkdocs.structure.files import File, InclusionLevel

import fibril

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
HEADERS = ROOT / "include/fibril"
MODULES = ("linalg", "dask", "torch", "jax", "xarray")
AT_OPTIONS = '    options: {heading: "Tensor.at[index]", toc_label: "Tensor.at[index]"}\n'
LANGUAGES = {".py": "python", ".cpp": "cpp", ".h": "cpp", ".cu": "cuda"}

# Code is matched too, so that `a[i](x)` is passed over.
CODE_OR_LINK = re.compile(r"(?ms)^```.*?^```|`[^`]*`|\]\((?!\w+:)(?P<target>[^)#\s]+)")


def on_config(config):
    reference = next(section["Reference"] for section in config.nav if "Reference" in section)
    lists = {name: x for item in reference if isinstance(item, dict) for name, x in item.items()}
    lists["Python"][:] = python_pages()
    lists["C++"][:] = [uri_of(path) for path in (HEADERS, *contents(HEADERS))]


def on_files(files, config):
    for uri, text in python_pages().items():
        files.append(File.generated(config, uri, content=text))
    wanted = [ROOT / "README.md", HEADERS]
    for page in DOCS.rglob("*.md"):
        wanted += linked_from(page, page.read_text())
    while wanted:
        path = wanted.pop()
        if path.is_relative_to(DOCS) or files.get_file_from_path(uri_of(path)):
            continue
        text = page_of(path)
        wanted += linked_from(path, text)
        content, hidden = relinked(path, text), InclusionLevel.NOT_IN_NAV
        files.append(File.generated(config, uri_of(path), content=content, inclusion=hidden))


def on_page_markdown(markdown, page, **_):
    if page.file.src_uri == "functions.md":
        page.meta["hide"] = ["toc"]  # The table needs the room.
        markdown = re.sub(r"(?m)^\|`(\w+)`", r"|[`\1`][fibril.\1]", markdown)
        return re.sub(r"`(\w+\.h)`", r"[\g<0>](include/fibril/\1.md)", markdown)
    return markdown if page.file.generated_by else relinked(DOCS / page.file.src_uri, markdown)


# Links


def uri_of(path):
    """Where a file or folder of the repository is on the site."""
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    if path == ROOT / "README.md":
        return "index.md"
    return path.relative_to(ROOT).as_posix() + ("/index.md" if path.is_dir() else ".md")


def destination(source, match):
    """None for code, and for a broken link, which MkDocs then reports."""
    if not match["target"]:
        return None
    path = ((source if source.is_dir() else source.parent) / match["target"]).resolve()
    return path if path.exists() and path.is_relative_to(ROOT) else None


def linked_from(source, text):
    return filter(None, (destination(source, match) for match in CODE_OR_LINK.finditer(text)))


def relinked(source, text):
    def relink(match):
        path = destination(source, match)
        if path is None:
            return match[0]
        return "](" + posixpath.relpath(uri_of(path), posixpath.dirname(uri_of(source)) or ".")

    return CODE_OR_LINK.sub(relink, text)


# Pages


def python_pages():
    def listing(title, names):
        return f"# {title}\n\n" + "".join(f"::: fibril.{name}\n" for name in names)

    public = {name: getattr(fibril, name) for name in fibril.__all__}
    functions = [name for name, x in public.items() if inspect.isroutine(x)]
    classes = [name for name, x in public.items() if inspect.isclass(x) and name != "Tensor"]
    return {
        "python/tensor.md": listing("Tensor", ["Tensor", "At"]) + AT_OPTIONS,
        "python/functions.md": listing("Functions", functions),
        "python/classes.md": listing("Other classes", classes),
        **{f"python/{name}.md": listing(f"fibril.{name}", [name]) for name in MODULES},
    }


def contents(folder):
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__")))


def page_of(path):
    name = path.relative_to(ROOT).as_posix()
    if path == HEADERS:
        rows = (f"| [{x.name}]({x.name}) | {summary(x)} |\n" for x in contents(path))
        return "# Headers\n\n| Header | Holds |\n|---|---|\n" + "".join(rows)
    if path.is_dir():
        return f"# {name}\n\n" + "".join(f"- [{x.name}]({x.name})\n" for x in contents(path))
    if path.parent == HEADERS:
        return header_page(path)
    if path.suffix == ".md":
        return path.read_text()
    try:
        return f"# {name}\n\n{fenced(path.read_text(), LANGUAGES.get(path.suffix, 'text'))}"
    except UnicodeDecodeError:
        return f"# {name}\n\nThis file is not text. It is in the repository.\n"


def fenced(code, language="cpp"):
    return f"```{language}\n{code.strip()}\n```\n"


# C++ headers. These patterns rely on clang-format's layout.


def opening_comment(header):
    return prose(re.match(r"(//.*\n)*", header.read_text())[0])


def summary(header):
    return re.split(r"(?<=\.)\s", opening_comment(header))[0].replace("\n", " ")


def prose(comment):
    """Outside code, `<` and `*` are plain, and a page of docs/ becomes a link."""
    parts = re.split(r"(`[^`]*`)", re.sub(r"(?m)^///? ?", "", comment))
    parts[::2] = (part.replace("<", "&lt;").replace("*", r"\*") for part in parts[::2])
    return re.sub(r"docs/(\w+\.md)", r"[\g<0>](../../docs/\1)", "".join(parts))


def header_page(header):
    page = [f"# {header.name}", opening_comment(header)]
    text = header.read_text()
    if "namespace" not in text:
        return "\n\n".join([*page, fenced(text.partition("#pragma once")[2] or text)])
    # A paragraph ends at an empty line that is outside any class.
    for paragraph in re.split(r"\n\n+(?=\S)", public_part(text).strip()):
        comment, code = re.match(r"((?:///.*\n)*)((?s:.*))", paragraph).groups()
        if names := declared_names(code):
            page += [f"## {', '.join(f'`{name}`' for name in names)}", fenced(code), prose(comment)]
    return "\n\n".join(page)


def public_part(text):
    """Namespace fibril, less its details, private members and bodies."""
    text = re.sub(
        r"(?ms)^namespace [^\n]*detail[^\n]*\{\n.*?^\}(  // namespace detail|\n\n)", "", text
    )
    inside = r"(?ms)^namespace [^\n]*fibril[^\n]*\{\n(.*?)^\}  // namespace fibril"
    text = "".join(re.findall(inside, text))
    text = re.sub(r"(?ms)\n+ private:\n.*?^\};", "\n};", text)
    text = re.sub(r"(?m)^ *(#|// NOLINT).*\n|^template .*\nclass \w+;\n", "", text)
    body = re.compile(r"(?m)^(?! *//)(.*?(?:\)(?: const)?))(?:\s+: [^{;]*)? \{|^(.*) = \[\] \{")
    while match := body.search(text):
        depth, end = 1, match.end()
        while depth:
            depth += {"{": 1, "}": -1}.get(text[end], 0)
            end += 1
        text = f"{text[: match.start()]}{match[1] or match[2]};{text[end:].removeprefix('();')}"
    return text


def declared_names(code):
    kinds = r"(?:enum class|class|struct|using|concept) (?:[A-Z_]{4,} )?(\w+)"
    others = r"(?!template|//)\S[^(=\n]*? (operator[^(]+|\w+)(?:\(| =|;)"
    return list(dict.fromkeys(a or b for a, b in re.findall(rf"(?m)^(?:{kinds}|{others})", code)))
