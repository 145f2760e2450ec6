"""The default method: a content selector, a pointer-generator, and a search that stays grounded.

Start at `method`. `network` joins the `selector` (which reads `features`) to the `decoder`.
`grounded_search` takes each text's `candidates`, lays their compressions out as `actions`, and
searches for the highest `expected_rouge` under the `constraints`.
"""
