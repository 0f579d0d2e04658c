"""The search for a less discriminatory alternative: what to try, and how each try is judged."""
