"""What keeps a copied sentence true: what may be cut from it, and what must travel with it.

- `context`: whether it may stand in a summary, and which others it needs, from `context_network`
  and from the text's `layout`. `mentions` finds the names that an earlier sentence introduces.
- `cuts`: what it can lose, from `cut_network`, within the hard guards. `compressions` joins them.
- `completion` applies both to the sentences that any method has chosen.

The networks are no part of a summarizing model, so fine-tuning one cannot weaken them.
"""
