"""What any program that calls paid services needs.

Nothing here calls the agent: it imports only the types in shapes.py and failures.py.
"""
