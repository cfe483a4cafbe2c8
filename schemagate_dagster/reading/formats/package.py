"""The zip of an XLSX or XLSB workbook. Its parts may have any names, and are found by their links."""

import posixpath
from typing import IO
from xml.etree import ElementTree
from zipfile import ZipFile

_SHEETS = ("worksheet", "chartsheet")


class Package:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._members = {member.replace("\\", "/").lower(): member for member in archive.namelist()}
        usual = [name for name in ("xl/workbook.xml", "xl/workbook.bin") if name in self]
        stated = [part for kind, part in self._links("").values() if kind == "officeDocument" and part in self]
        self.main = next(iter(stated + usual), "")
        links = self._links(self.main)
        self.by_id = {link: part for link, (_, part) in links.items()}
        self.by_kind = {kind: part for kind, part in links.values() if part in self}
        self.is_workbook = self.main in usual or any(kind in _SHEETS for kind, _ in links.values())

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._members

    def open(self, part: str) -> IO[bytes]:
        return self._archive.open(self._members[part.lower()])

    def read(self, part: str) -> bytes:
        return self._archive.read(self._members[part.lower()])

    def xml(self, part: str) -> ElementTree.Element:
        return ElementTree.fromstring(self.read(part))

    def beside_main(self, name: str) -> str:
        return posixpath.join(posixpath.dirname(self.main), name)

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the target of each, by its id."""
        if links_of(part) not in self:
            return {}
        folder = posixpath.join("/", posixpath.dirname(part))
        return {
            link.get("Id", ""): (
                posixpath.basename(link.get("Type", "")),
                posixpath.normpath(posixpath.join(folder, link.get("Target", "")))[1:],
            )
            for link in self.xml(links_of(part))
        }


def links_of(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")
