"""The faults that generators may be tuned on."""
