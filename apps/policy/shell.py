"""Walks a parsed shell line and lists its steps. Whatever it does not know is marked unclear."""

import re
from collections.abc import Sequence
from itertools import pairwise

from tree_sitter import Node

from apps.policy import syntax, words
from apps.policy.steps import MAX_FOLDERS, Folders, Redirection, Step, Steps, TooComplex
from apps.policy.words import HOME, UNKNOWN, UNKNOWN_WORDS, Word

MAX_LENGTH = 100_000
MAX_DEPTH = 100
MAX_SCRIPT_DEPTH = 8

_LOOPS = {"for_statement", "while_statement"}
_GROUPS = {"program", "list", "pipeline", "subshell", "compound_statement", "negated_command", "do_group", *_LOOPS}
_GROUPS |= {"if_statement", "elif_clause", "else_clause", "case_statement", "case_item", "variable_assignments"}
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
_COMMANDS = {"command", "declaration_command", "unset_command", "test_command"}
_REDIRECTS = {"file_redirect", "heredoc_redirect", "herestring_redirect"}
_BARE = {"word", "number", "variable_name", "test_operator", "extglob_pattern", "brace_expression"}
_PIECES = {"string", "raw_string", "ansi_c_string", "concatenation", "simple_expansion", "expansion", *_BARE}
_SPACE = re.compile(r"[ \t\n]*|(\\\n)*[ \t\n]([ \t\n]|\\\n)*")
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufeff]")
_PLAIN_VARIABLE = re.compile(r"\$(\w+|[@*#?!$-])|\$\{\w+((:?[-+?]|##?|%%?)[\w./*:-]*)?\}")


def list_steps(line: str, folder: str) -> list[Step]:
    if len(line) > MAX_LENGTH:
        raise TooComplex
    steps, folders = Steps(), frozenset({folder})
    if _CONTROL.search(line):
        steps.doubt(line)
        line = _CONTROL.sub(" ", line)
    _Walk(line, steps, 0, 0).read(folders)
    if steps.needs_guessing:
        steps.guess(line, folders)
    return steps.found


class _Walk:
    def __init__(self, line: str, steps: Steps, depth: int, script_depth: int) -> None:
        self.line, self.source, self.steps = line, line.encode(), steps
        self.depth, self.script_depth = depth, script_depth
        # In pipelines and after here-documents, the parser groups `&&` differently from bash.
        self.trusts_chains = True

    def read(self, folders: Folders) -> None:
        if self.script_depth > MAX_SCRIPT_DEPTH:
            raise TooComplex
        self.source, root = syntax.parse_shell(self.source)
        margins = self.source[: root.start_byte] + self.source[root.end_byte :]
        if root.has_error or margins.replace(b"\\\n", b"").strip():
            self.steps.doubt(self.line)
        self.visit(root, folders)

    def text(self, node: Node) -> str:
        return self.slice(node.start_byte, node.end_byte)

    def slice(self, start: int, end: int) -> str:
        return self.source[start:end].decode(errors="replace")

    def expect(self, condition: object, node: Node) -> None:
        if not condition:
            self.steps.doubt(self.slice(node.start_byte, min(node.end_byte, node.start_byte + 500)))

    def visit(self, node: Node, folders: Folders, redirects: Sequence[Node] = ()) -> Folders:
        """Returns where the shell is if `node` succeeds."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooComplex
        if node.type == "redirected_statement" and node.children[0].type not in _REDIRECTS:
            self.check_gaps(node.children, node, in_command=True)
            folders = self.visit(node.children[0], folders, [*node.children[1:], *redirects])
        elif node.type in _COMMANDS or node.type == "redirected_statement":
            folders = self.visit_command(node, [*node.children, *redirects], folders)
        elif node.type in ("list", "pipeline", "negated_command"):
            # The parser hangs a redirection on the whole chain, where bash gives it to the last command.
            folders = self.visit_group(node, folders, redirects)
        else:
            if redirects:
                self.expect(not self.read_parts(node, redirects, folders)[0], node)
            folders = self.visit_other(node, folders)
        self.depth -= 1
        return folders

    def visit_other(self, node: Node, folders: Folders) -> Folders:
        if node.type == "comment":
            before = self.slice(max(node.start_byte - 2, 0), node.start_byte)
            self.expect(before[-1:] in " \t\n;" and not before.startswith("\\"), node)
        elif node.type in _REDIRECTS:
            self.expect(not self.read_parts(node, [node], folders)[0], node)
        elif node.type == "variable_assignment":
            self.steps.assign(self.text(node.children[0]))
            self.read_piece(node, folders)
        elif node.type in _PIECES:
            self.read_piece(node, folders)
        elif node.is_named:
            self.expect(node.type in _GROUPS | _SUBSTITUTIONS and not self.text(node).startswith("(("), node)
            return self.visit_group(node, folders, ())
        return folders

    def visit_group(self, node: Node, folders: Folders, redirects: Sequence[Node]) -> Folders:
        children, moves, trusted = node.children, self.steps.moves, self.trusts_chains
        self.check_gaps(children, node)
        self.trusts_chains &= node.type != "pipeline"
        is_chain = self.trusts_chains and node.type == "list" and children[1].type == "&&"
        if node.type == "for_statement":
            self.steps.assign(self.text(children[1]))
        if node.type in _SUBSTITUTIONS and (text := self.text(node)).endswith("`"):
            self.expect("`" not in text[1:-1] and "\\" not in text, node)
        first_move = len(moves)
        for child in children:
            count = len(moves)
            reached = self.visit(child, folders, redirects if child is children[-1] else ())
            folders = reached if is_chain else folders.union(*moves[count:])
            folders = folders if len(folders) <= MAX_FOLDERS else frozenset({UNKNOWN})
        self.expect(node.type not in _LOOPS or len(moves) == first_move, node)
        if node.type == "subshell" or node.type in _SUBSTITUTIONS:
            del moves[first_move:]
        self.trusts_chains = trusted
        return folders

    def visit_command(self, node: Node, parts: list[Node], folders: Folders) -> Folders:
        moves, count = self.steps.moves, len(self.steps.moves)
        if node.type == "test_command":
            parts = self.flatten_test(parts)
        self.check_gaps([part for part in parts if part.end_byte <= node.end_byte], node, in_command=True)
        while node.type == "command" and parts and parts[0].type == "variable_assignment":
            self.visit(parts.pop(0), folders)
        found, stdin = self.read_parts(node, parts, folders)
        if found:
            self.expect(not re.match(r"\w+(\+?=|\[)", found[0].text), node)
            for script in self.steps.run(found, folders, stdin):
                self.expect(not _CONTROL.search(script), node)
                _Walk(_CONTROL.sub(" ", script), self.steps, self.depth, self.script_depth + 1).read(folders)
        is_cd = found[:1] == [Word("cd")] and len(moves) == count + 1
        return moves[-1] if is_cd else folders.union(*moves[count:])

    def flatten_test(self, parts: list[Node]) -> list[Node]:
        flat, ahead = [], parts[::-1]
        while ahead:
            part = ahead.pop()
            if part.type in ("unary_expression", "binary_expression"):
                ahead += part.children[::-1]
            else:
                flat.append(part)
        return flat

    def check_gaps(self, children: Sequence[Node], node: Node, *, in_command: bool = False) -> None:
        """The parser passes over some text that bash does not, such as an escaped space."""
        for left, right in pairwise(children):
            gap = self.slice(left.end_byte, right.start_byte)
            if gap != " " and not (_SPACE.fullmatch(gap) and not (in_command and "\n" in gap.replace("\\\n", ""))):
                return self.expect(False, node)
        return None

    def read_parts(self, node: Node, parts: Sequence[Node], folders: Folders) -> tuple[list[Word], Word | None]:
        """The words of a command, and the text that it is fed."""
        texts: list[str] = []
        inputs: list[Word | None] = []
        end = -1
        for part in parts:
            if part.type in _REDIRECTS:
                if part.start_byte == end and re.fullmatch(r"\d+|\{.*\}", texts[-1]):
                    self.expect(texts.pop().isdigit(), node)
                texts += self.read_redirect(part, folders, inputs)
            elif part.start_byte == end:
                self.expect(not texts[-1].endswith("$"), node)
                texts[-1] += self.read_piece(part, folders)
            else:
                texts.append(self.read_piece(part, folders))
            end = -1 if part.type in _REDIRECTS else part.end_byte
        return [word for text in texts for word in words.expand_word(text)], inputs[0] if len(inputs) == 1 else None

    def read_redirect(self, node: Node, folders: Folders, inputs: list[Word | None]) -> list[str]:
        """Returns the words after the target, which belong to the command."""
        parts = node.children
        descriptor = self.text(parts.pop(0)) if parts[0].type == "file_descriptor" else "0"
        self.expect(descriptor.isdigit(), node)
        operator = parts[0].type
        if node.type == "heredoc_redirect":
            body = self.read_heredoc(node, parts, folders)
            inputs.append(body if descriptor == "0" else None)
            return []
        self.check_gaps(parts, node, in_command=True)
        self.expect(all(left.end_byte < right.start_byte for left, right in pairwise(parts[1:])), node)
        texts = [self.read_piece(part, folders) for part in parts[1:]]
        if operator.endswith("-") or not texts:
            return texts
        for target in words.expand_word(texts[0]):
            if operator.startswith("<"):
                inputs.append(target if operator == "<<<" and descriptor == "0" else None)
            if operator != "<<<" and not (operator.endswith("&") and re.fullmatch(r"\d+-?|-", target.text)):
                self.steps.add(Redirection("Edit" if ">" in operator else "Read", target, folders))
        return texts[1:]

    def read_heredoc(self, node: Node, parts: list[Node], folders: Folders) -> Word | None:
        head = [part for part in parts if part.type not in ("heredoc_body", "heredoc_end")]
        self.check_gaps(head, node, in_command=True)
        trusted, self.trusts_chains, count = self.trusts_chains, False, len(self.steps.moves)
        for part in head[2:]:
            self.expect(part.type not in _PIECES and not re.match(r"\d*<", self.text(part)), node)
            self.visit(part, folders)
        self.trusts_chains = trusted
        self.expect(len(self.steps.moves) == count, node)
        rest, _, after = self.slice(head[-1].end_byte, node.end_byte).partition("\n")
        found = len(head) > 1 and syntax.read_heredoc(head[0].type, self.text(head[1]), after)
        is_one_line = "\n" not in self.slice(node.start_byte, head[-1].end_byte) and not rest.strip()
        self.expect(found and is_one_line and self.slice(node.end_byte, node.end_byte + 1) in "\n", node)
        return Word(found[0] if found[1] else UNKNOWN) if found else None

    def read_piece(self, node: Node, folders: Folders, *, quoted: bool = False) -> str:
        text = self.text(node)
        match node.type:
            case "command_name" | "concatenation" | "variable_assignment":
                pieces = node.children
                self.expect(all(a.end_byte == b.start_byte and a.type != "$" for a, b in pairwise(pieces)), node)
                return "".join(self.read_piece(piece, folders) for piece in pieces)
            case "raw_string":
                return words.hide_quoted(text[1:-1])
            case "ansi_c_string":
                self.expect(syntax.is_quoted_whole(text), node)
                return words.hide_quoted(words.unescape_ansi(text[2:-1]))
            case "string":
                return self.read_string(node, folders)
            case "simple_expansion" | "expansion" if _PLAIN_VARIABLE.fullmatch(text.lstrip() if quoted else text):
                if text in ("$HOME", "${HOME}"):
                    return HOME
            case kind if kind in _SUBSTITUTIONS:
                self.visit(node, folders)
            case kind if kind in _BARE or not node.is_named:
                self.expect(syntax.is_bare_word(text), node)
                return words.unescape_bare(text)
            case _:
                self.expect(re.fullmatch(r"\$\(\([\d\s+*/%-]*\)\)", text), node)
        return UNKNOWN if quoted and "@" not in text[:3] else UNKNOWN_WORDS

    def read_string(self, node: Node, folders: Folders) -> str:
        def read_plain(start: int, end: int) -> str:
            text = self.slice(start, end)
            self.expect(not syntax.hides_expansion(text) and '"' not in re.sub(r"\\.", "", text), node)
            return words.hide_quoted(words.unescape_quoted(text))

        pieces, at = [], node.start_byte + 1
        for child in node.named_children:
            if child.type != "string_content":
                pieces += [read_plain(at, child.start_byte), self.read_piece(child, folders, quoted=True)]
                at = child.end_byte
        return "".join([*pieces, read_plain(at, node.end_byte - 1)])
