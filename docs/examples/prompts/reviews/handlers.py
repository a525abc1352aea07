from dockyard import EmbeddedResource, Message, NotFound

CHECKLISTS = {
    "python": ["Mutable default arguments", "Exceptions that are caught and dropped"],
    "rust": ["`unwrap` on input from outside", "`unsafe` without a comment that says why"],
    "sql": ["Values joined into the query's text", "`NOT IN` over a column that can be null"],
}


def review_code(code: str, language: str | None) -> list[Message]:
    request = [Message("Review this code. Put the most serious fault first."), Message(code)]
    if language is None:
        return request
    uri = f"reviews://checklists/{language}"
    return [Message(EmbeddedResource(uri, checklist(language), "text/markdown")), *request]


def write_commit_message(diff: str) -> str:
    return f"Write a short imperative subject for this change, then say why it was made.\n\n{diff}"


def checklist(language: str) -> str:
    if language not in CHECKLISTS:
        raise NotFound(f"There are checklists for {', '.join(CHECKLISTS)}.")
    return "".join(f"- {fault}\n" for fault in CHECKLISTS[language])


def languages(typed: str) -> list[str]:
    return [language for language in CHECKLISTS if language.startswith(typed.lower())]
