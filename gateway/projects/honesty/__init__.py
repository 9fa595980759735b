"""Is the green honest? What a pull request does to the tests and checks that judge it, from its diff alone.

It sees only the changed lines and the three around them, so the lack of a flag proves nothing.
"""
