"""
What a user's blocks and edits mean for the engines, found with no declaration of any kind.

`stock_part` says whether the library's blocks still state the problem, and `edits` lists what a
model has beyond them. `extraction` writes that over the terms where it can, and `check` answers for
constraints with variables of their own. From those, `extension` chooses the treatment. `sketch`
spares building the model, and `feasibility` holds the searches' diagrams to what was added.
"""
