"""The parts of opsieve that run in the user's own Python: 3.9 or later, with torch 2.1 or later."""
