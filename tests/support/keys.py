"""A user who types, and looks at the suggestion after each key."""

FILLER = "".join(f"step_{n} = value + {n}\n" for n in range(30))


def typing(client, marked, keys, name="a.py"):
    """The suggestion after each key. `⌫` is a backspace."""
    uri = client.open(name, marked.replace("‸", ""))
    cursor = marked.index("‸")
    shown = []
    for key in keys:
        cursor -= key == "⌫"
        client.edit(uri, cursor, key.strip("⌫"), key == "⌫")
        cursor += key != "⌫"
        shown.append("".join(client.suggest(uri, cursor, explicit=False)[:1]))
    return shown
