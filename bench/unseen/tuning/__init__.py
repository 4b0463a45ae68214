"""The half that generators may be tuned on."""
