"""The gate: is retrieval worse after a change than before it?"""
