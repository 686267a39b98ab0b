"""The guarded files that a folder stands for when it is removed or copied."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import islice

from ..action import File
from ..project import OWN_FOLDER, Project, relative_to
from ..rules.rule import Rule

# Of a folder's files, this many per rule are enough to decide and to show.
_EXAMPLES = 5


def guarded_files(project: Project, source: str, path: str, rules: list[Rule]) -> Iterator[File]:
    """Examples of the guarded files in the folder `source`, as they are named at `path`."""
    place = project.file(path)
    if place["own"]:
        yield place
    for own in sorted(project.own_files):
        for _, absolute in place["names"]:
            name = relative_to(str(absolute), own)
            # The log is there by the time the command runs.
            is_log = source == path and own in (project.store, project.path(OWN_FOLDER))
            if name and (is_log or os.path.lexists(os.path.join(source, name))):
                yield project.file_in(place, name)
    for rule in (rule for rule in rules if rule.is_about_files and not rule.no_read):
        yield from islice(_covered(project, source, place, rule), _EXAMPLES)


def _covered(project: Project, source: str, place: File, rule: Rule) -> Iterator[File]:
    """The files of a folder that a rule covers. Folders that its globs cannot reach are not read."""
    if not rule.globs.reaches(place["names"]):
        return
    _, folders, files = next(os.walk(source), ("", [], []))
    links = [name for name in folders if os.path.islink(os.path.join(source, name))]
    for name in sorted(files + links):
        file = project.file_in(place, name)
        if rule.globs.covers(file["names"]):
            yield file
    for name in sorted(set(folders) - set(links)):
        yield from _covered(project, os.path.join(source, name), project.file_in(place, name), rule)
