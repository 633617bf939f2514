def print_table(title, headings, rows):
    """As Markdown, ready for the docs."""
    print(f"\n{title}\n")
    for row in (headings, ["---"] * len(headings), *rows):
        print("|", " | ".join(row), "|", flush=True)
