"""Repeat both papers' experiments, and rewrite the tables of docs/papers.md."""

import papers_huang
import papers_kondermann
from common import arguments

if __name__ == "__main__":
    parts = {"kondermann": papers_kondermann.repeat, "huang": papers_huang.repeat}
    options = arguments(__doc__, parts).parse_args()
    for part in options.only:
        parts[part](options.data)
