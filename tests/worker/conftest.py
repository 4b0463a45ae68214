import pytest


@pytest.fixture
def unruly(build):
    """The spec of unruly.cpp's device, with these options."""

    def spec(do="", **options):
        settings = "".join(f",{key}={value}" for key, value in {"do": do, **options}.items())
        return f"plugin:{build / 'tests' / 'worker' / 'libunruly.so'}{settings}"

    return spec
