"""Large cases. The golden is evaluated plainly, and only some of its steps are sent for bounds.

An element that equals the plain result is right, since that evaluation is one that the bounds
allow. Intervals are needed only for the other elements, and for a sample that measures sharpness.
"""
