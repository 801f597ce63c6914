"""The image files in a directory tree, and the class labels that their paths imply."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from qlcore.images import IMAGE_SUFFIXES

SYSTEM_DIRECTORIES = {"__MACOSX", "@eaDir", "$RECYCLE.BIN"}  # They hold thumbnails and deletions.
TRAIN_TEST_DIRECTORY_NAMES = {"train", "training", "test", "testing", "val", "valid", "validation"}
# The serial number that follows a label: oak-1, oak_02, oak (3), oak4, oak_f3a9c2d1.
SERIAL_NUMBER_PATTERN = re.compile(r"[-_ (]+(?:\d|[0-9a-f]{8})|\d+$")
# A batch is one parallel task. These limits make it last a few tenths of a second, which
# outweighs its dispatch and still balances the load.
MAX_BATCH_FILE_COUNT, MAX_BATCH_BYTES = 100, 500_000


def list_image_paths(directory: Path) -> list[Path]:
    """Return the sorted paths of the images under ``directory``; raise if there are none."""
    paths = list(_walk_images(directory, ancestors=()))
    if not paths:
        raise ValueError(f"There are no images in {directory} or its subdirectories.")
    return paths


def split_batches(paths: Sequence[Path]) -> list[list[Path]]:
    """Split ``paths`` into consecutive batches, independently of the number of workers."""
    batches: list[list[Path]] = []
    byte_count = MAX_BATCH_BYTES
    for path in paths:
        if byte_count >= MAX_BATCH_BYTES or len(batches[-1]) == MAX_BATCH_FILE_COUNT:
            batches.append([])
            byte_count = 0
        batches[-1].append(path)
        byte_count += os.path.getsize(path) if os.path.exists(path) else 0
    return batches


def format_relative_path(path: Path, root: Path) -> str:
    """Return ``path`` relative to ``root``, with undecodable bytes escaped."""
    return _escape_surrogates(path.relative_to(root).as_posix() if root.parts else path.as_posix())


def infer_labels(paths: Sequence[Path], root: Path) -> list[str]:
    """Return the class label of each of ``paths``, which lie under ``root``.

    The label is the directory at the first level where the paths differ, apart from
    ``TRAIN_TEST_DIRECTORY_NAMES``. A file with no such directory is labelled by its name up to the
    serial number, or by its parent directory if the file names do not distinguish classes.
    """
    directories = [
        [
            name
            for name in path.parts[len(root.parts) : -1]
            if name.lower() not in TRAIN_TEST_DIRECTORY_NAMES
        ]
        for path in paths
    ]
    level = _find_class_directory_depth(directories)
    prefixes = [SERIAL_NUMBER_PATTERN.split(path.stem)[0] for path in paths]
    has_serial_numbers = prefixes != [path.stem for path in paths]
    use_prefixes = has_serial_numbers and len(set(prefixes)) > 1
    labels = (
        names[level] if level < len(names) else (use_prefixes and prefix) or _get_parent_name(path)
        for path, names, prefix in zip(paths, directories, prefixes, strict=True)
    )
    # macOS stores "é" decomposed, and a label must equal the string that is typed.
    return [unicodedata.normalize("NFC", _escape_surrogates(label)) for label in labels]


def _find_class_directory_depth(directories: list[list[str]]) -> int:
    """Return the first level with two directory names, or else the depth of the shallowest file."""
    depths = [len(names) for names in directories]
    for level in range(max(depths)):
        if len({names[level] for names in directories if level < len(names)}) > 1:
            return level
    return min(depths)


def _get_parent_name(path: Path) -> str:
    return os.path.basename(os.path.abspath(path.parent))


def _escape_surrogates(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _walk_images(directory: Path, ancestors: tuple[Path, ...]) -> Iterator[Path]:
    """Yield image paths depth first. Symbolic links are followed unless they form a cycle."""
    resolved = directory.resolve()
    if resolved in ancestors:
        return
    for entry in sorted(os.scandir(directory), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name in SYSTEM_DIRECTORIES:
            continue
        if entry.is_dir():
            yield from _walk_images(directory / entry.name, (*ancestors, resolved))
        elif os.path.splitext(entry.name)[1].lower() in IMAGE_SUFFIXES:
            yield directory / entry.name
