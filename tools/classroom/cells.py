"""Cut a page into notebook cells, and say what part each plays, for `slides.arrange`."""

import itertools
import re
from collections.abc import Iterable
from typing import Any

from docutils import nodes
from nbformat import NotebookNode, v4
from sphinx.environment import BuildEnvironment

from tools.book import snapshots
from tools.book.extension import boxes
from tools.classroom import KERNEL, copies, install, slides
from tools.classroom.markdown import Markdown, escape, is_folded, quote
from tools.classroom.slides import Part, Role

# JupyterLab shows the first line of a folded cell.
SELF_CHECK = "# Self-check: run this cell to test your answer.\n"
_YOUR_ANSWER = "*Your answer to {exercise}: double-click to write here, then press Shift+Enter.*"


def notebook(
    env: BuildEnvironment, page: nodes.document, docname: str, audience: str
) -> NotebookNode:
    """Return the student's or the instructor's notebook of a resolved page."""
    cutter = _Cutter(env, docname, solutions=audience == "instructor")
    cutter.add_children(page, level=0)
    if works := sorted(set(map(escape, cutter.cited_works(page)))):
        cutter.add_text("## References\n\n" + "\n".join(f"- {work}" for work in works), Role.HIDDEN)
    set_up = v4.new_code_cell(install.code(), metadata={"jupyter": {"source_hidden": True}})
    opening = [Part(cell, Role.HIDDEN) for cell in (v4.new_markdown_cell(install.advice()), set_up)]
    parts = opening + cutter.parts
    slides.arrange(parts)
    for number, part in enumerate(parts):
        part.cell.id = f"cell-{number}"
    edition = copies.digest([part.cell.source for part in cutter.parts])
    metadata = {"kernelspec": KERNEL, "rise": slides.settings(), copies.EDITION: edition}
    return v4.new_notebook(cells=[part.cell for part in parts], metadata=metadata)


class _Cutter:
    def __init__(self, env: BuildEnvironment, docname: str, *, solutions: bool) -> None:
        self.outputs = snapshots.printed(docname.rpartition("/")[2])
        self.section_numbers = env.toc_secnumbers.get(docname, {})
        self.markdown = Markdown(env, docname)
        self.solutions = solutions
        self.parts: list[Part] = []

    def add_children(self, parent: nodes.Element, level: int) -> None:
        visible = (node for node in parent.children if not isinstance(node, nodes.Invisible))
        for is_prose, run in itertools.groupby(visible, key=_is_prose):
            if is_prose:
                self._add_prose(run)
            else:
                for node in run:
                    self._add(node, level)

    def add_text(self, text: str, role: Role) -> None:
        self.parts.append(Part(v4.new_markdown_cell(text), role))

    def cited_works(self, node: nodes.Node) -> Iterable[str]:
        # A citation's tooltip is its entry in the bibliography. Only links to code have one too.
        if isinstance(node, nodes.reference) and not node.next_node(nodes.literal):
            yield from filter(None, [node.get("reftitle")])
        elif self.solutions or boxes.kind(node) != "solution":
            for child in node.children:
                yield from self.cited_works(child)

    def _add(self, node: nodes.Element, level: int) -> None:
        first, kind = len(self.parts), boxes.kind(node)
        if isinstance(node, nodes.section):
            self.add_children(node, level + 1)
            if node[0].astext() == "Notes":  # on the literature, and not for a lecture
                self._keep_off_slides(first)
        elif is_code(node):
            self._add_code(node)
        elif isinstance(node, nodes.title):
            self._add_heading(node, level)
        elif kind == "solution":
            self._add_solution(node)
        elif is_folded(node):  # the book leaves it as reading, and so does the lecture
            self.add_text("\n\n".join(self.markdown.block(node)), Role.NOTE)
        elif kind == "proof":
            self._add_proof(node)
        else:
            self._add_box(node)
        if kind == "exercise" and not self.solutions and not _has_starter(node):
            name = boxes.name(self.markdown.numbers, node) or "this exercise"
            self.add_text(_YOUR_ANSWER.format(exercise=name), Role.HIDDEN)

    def _add_heading(self, title: nodes.title, level: int) -> None:
        anchor = f"#{title.parent['ids'][0]}" if level > 1 else ""
        number = ".".join(map(str, self.section_numbers.get(anchor) or ()))
        text = f"{number}. " * bool(number) + self.markdown.inline(title)
        self.add_text(f"{'#' * level} {text}", Role.HEADING)

    def _add_prose(self, prose: Iterable[nodes.Element]) -> None:
        """Add running text. A formula, list or table takes the words around it onto its slide."""
        passages: list[tuple[bool, list[str]]] = []
        for node in prose:
            blocks = self.markdown.block(node)
            shown = not isinstance(node, nodes.paragraph)
            if not blocks:
                continue
            introduced = shown and passages and not passages[-1][0]
            if introduced or (passages and slides.runs_on(passages[-1][1][-1], blocks[0])):
                was_shown, earlier = passages.pop()
                shown, blocks = shown or was_shown, earlier + blocks
            passages.append((shown, blocks))
        for shown, blocks in passages:
            for group in slides.split(blocks) if shown else [blocks]:
                self.add_text("\n\n".join(group), Role.PASSAGE if shown else Role.PROSE)

    def _add_box(self, box: nodes.Element) -> None:
        heading = self.markdown.heading(box)
        answers = [part for part in box if boxes.kind(part) and "answer" in part["classes"]]
        asked = [text for part in box if part not in answers for text in self.markdown.block(part)]
        for number, group in enumerate(slides.split(asked, whole=slides.ROOM + 60)):
            blocks = [f"{heading}, continued" if number else heading, *group]
            self.add_text(quote("\n\n".join(blocks)), Role.BOX)
        for answer in answers:
            self.add_text("\n\n".join(self.markdown.block(answer)), Role.ANSWER)

    def _add_proof(self, proof: nodes.Element) -> None:
        steps: list[list[str]] = []
        for block in self.markdown.blocks(proof):
            if block.startswith("**") or not steps:
                steps.append([])
            steps[-1].append(block)
        steps[0].insert(0, "*Proof.*")
        if not re.match(r"\$\$|[-|>`<\d]", steps[0][1]):
            steps[0][:2] = [" ".join(steps[0][:2])]
        ends_in_words = not steps[-1][-1].endswith(("$$", "|", "```", ">"))
        steps[-1][-1] += " ∎" if ends_in_words else "\n\n∎"
        # A proof may go on under its statement, but under nothing else.
        role = Role.STEP if self.parts[-1].role is Role.BOX else Role.BOX
        for group in (group for step in steps for group in slides.split(step)):
            self.add_text("\n\n".join(group), role)
            role = Role.STEP

    def _add_solution(self, solution: nodes.Element) -> None:
        if not self.solutions:
            return
        first = len(self.parts)
        children = [nodes.paragraph("", "", nodes.strong(text="Solution.")), *solution.children]
        for in_code, run in itertools.groupby(children, key=is_code):
            if in_code:
                for node in run:
                    self._add_code(node)
            elif blocks := [text for node in run for text in self.markdown.block(node)]:
                self.add_text("\n\n".join(blocks), Role.NOTE)
        self._keep_off_slides(first)

    def _add_code(self, node: nodes.Element) -> None:
        code = next(node.findall(nodes.literal_block)).astext()
        tags = node["cell_metadata"].get("tags", [])
        if "solution" in tags and not self.solutions:
            return
        metadata: dict[str, Any] = {"tags": tags}
        if "hide-input" in tags:
            metadata["jupyter"] = {"source_hidden": True}
        captions = list(node.findall(nodes.caption))
        source = SELF_CHECK * ("self-check" in tags) + code
        role = self._role(code, tags, captioned=bool(captions))
        self.parts.append(Part(v4.new_code_cell(source, metadata=metadata), role))
        for caption in captions:
            number = self.markdown.number("figure", caption.parent)
            label = f"Figure {number}" if number else "Figure"
            self.add_text(f"**{label}.** {self.markdown.inline(caption)}", Role.CAPTION)

    def _role(self, source: str, tags: list[str], *, captioned: bool) -> Role:
        folded = "hide-input" in tags
        if "starter" in tags:
            return Role.STARTER
        if "self-check" in tags or "solution" in tags:
            return Role.HIDDEN
        if captioned:
            return Role.FIGURE if folded else Role.CODE
        first = not any(part.cell.cell_type == "code" for part in self.parts)
        imports = first and re.search(r"^(import|from) ", source, re.M)
        outputs = self.outputs.get(source)  # None if the cell has changed since its snapshot
        if outputs or (outputs is None and not imports):
            return Role.CODE
        return Role.HIDDEN if folded or imports else Role.DEFINITIONS

    def _keep_off_slides(self, first: int) -> None:
        for part in self.parts[first:]:
            part.role = Role.HIDDEN if part.cell.cell_type == "code" else Role.NOTE


def is_code(node: nodes.Node) -> bool:
    return isinstance(node, nodes.container) and node.get("nb_element") == "cell_code"


def _is_prose(node: nodes.Element) -> bool:
    return not (isinstance(node, nodes.section | nodes.title) or is_code(node) or boxes.kind(node))


def _has_starter(exercise: nodes.Element) -> bool:
    for node in exercise.findall(nodes.Element, include_self=False, descend=False, siblings=True):
        if boxes.kind(node) in ("exercise", "solution"):
            break
        if "tag_starter" in node["classes"]:
            return True
    return False
