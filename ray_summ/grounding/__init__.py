"""What keeps a copied sentence true: what may be cut from it, and what must travel with it.

- Whether it may stand in a summary: `statements`, which uses `layout` and `unasserted`.
- What it needs before it: `anaphora` for a sentence, and `mentions` for a name or noun.
- What it can lose: `token_cuts` and `parse_cuts` propose cuts, within the rules of `legal_cuts`.
- `compressions` puts the last two together, as the ways to write each sentence.
"""
