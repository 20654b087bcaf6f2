"""Places by name and position, and the places that an article is about.

`gazetteer.Gazetteer` looks places up. `geoparser.Geoparser` reads articles: `matching` finds names,
`lexicon` says what each may mean, `mentions` weighs the words around it, `home` learns where the
outlet is, and `resolution` chooses.
"""
