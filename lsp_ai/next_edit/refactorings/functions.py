"""The name by which a function is called."""

from lsp_ai.next_edit.refactorings.base import EditContext
from lsp_ai.symbols.files import SourceFile
from lsp_ai.symbols.occurrences import Scope
from lsp_ai.symbols.references import References


def callers_of(context: EditContext, file: SourceFile, function: Scope) -> References | None:
    """Those of its class, if it is a constructor. None if it has no name."""
    if not function.name or function.kind not in ("function", "closed"):
        return None
    declaration = file.at(file.words(function.name)[-1])
    owner = declaration.enclosing_class
    if owner and owner.name and declaration.text in (*file.language.constructors, file.text(owner.name)):
        declaration = file.at(owner.name)
    if not declaration.syntax.declares:
        return None
    return References(context.owners.name(declaration.text, file), context.owners, declaration)
