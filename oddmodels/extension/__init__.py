"""
What users' blocks and edits mean for the engines, found with no declaration of any kind.

`additions` lists what a model has beyond its stock parts. `lifting` writes that over the terms
where it can, `check` answers for rows with variables of their own, and `gate` queues for the whole
model what is left. `sketch` spares building the model, and `extension` holds it all together.
"""
