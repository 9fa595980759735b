"""Is the green honest? What a pull request does to the tests and checks that judge it, from its diff alone."""
