"""A formula as an answer set program: facts from Python, and rules in the `.lp` files here."""
