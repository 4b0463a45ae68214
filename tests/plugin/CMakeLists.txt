# These tests compile their plugins as a user would.
opsieve_pytest(test_plugin_device.py)
